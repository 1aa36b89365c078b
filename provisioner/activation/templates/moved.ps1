if (& {
    $here = [IO.Path]::GetFullPath("$PSScriptRoot/../../..")
    $built = @@prefix@@
    if ($here -ceq $built -or -not [IO.File]::Exists("$here/gpuenv/activation.json")) { return $false }
    # Two paths lead to one file if holding it by the first keeps it from being opened by the second.
    $moved = -not [IO.File]::Exists("$built/gpuenv/activation.json")
    $held = $null
    try {
        $held = [IO.File]::Open("$here/gpuenv/activation.json", 'Open', 'Read', 'None')
        [IO.File]::OpenRead("$built/gpuenv/activation.json").Dispose()
        $moved = $true
    } catch { } finally { if ($held) { $held.Dispose() } }
    if ($moved) {
        $Host.UI.WriteErrorLine("gpuenv: this env was moved or copied from $built.")
        $Host.UI.WriteErrorLine("To make it work here:  gpuenv doctor --fix '$($here.Replace("'", "''"))'")
    }
    $moved
}) { return }
