"""The command line: thin typer commands, and one module that prints."""

import gc

gc.set_threshold(200_000)  # start-up, with its imports, makes many objects and no garbage
