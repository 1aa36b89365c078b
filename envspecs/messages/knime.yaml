# What KNIME prints, and its Python launchers.
format: 1
messages:
  knime-keras:
    forms: |
      keras network (?:learner|executor|reader)
        ERROR Keras Network Learner 3:41 Execute failed
  knime:
    forms: |
      org\.knime\.
        line 2, in <module> File "/opt/knime_5.4.0/plugins/org.knime.
      dl python network
        WARN DL Python Network Learner 4:17 2026-06-24 11:30:12.155241: I
      tensorflow 2 network
        ERROR TensorFlow 2 Network Executor 3:7 Execute failed
  activation-failed:  # a launcher says so, and goes on with whichever Python is on PATH
    forms: |
      activating python environment failed
        Activating python environment failed
      could not find conda environment
        Could not find conda environment: py3_knime_dl
      environment(?:name|location)notfound
        EnvironmentLocationNotFound: Not a conda environment: /opt/conda/envs/dl
      '(?:activate|conda)(?:\.bat)?' is not recognized as
        'activate' is not recognized as an internal or external command,
      conda: (?:command )?not found
        py3.sh: line 3: conda: command not found
      activate: (?:command not found|not found|no such file)
        py3.sh: line 4: activate: No such file or directory
      not been properly configured to use 'conda activate
        CommandNotFoundError: Your shell has not been properly configured to use 'conda activate'.
      run 'conda init' before 'conda activate
        CondaError: Run 'conda init' before 'conda activate'
