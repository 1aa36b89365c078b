& {
    $words = @(@@alone@@)
    if ($env:@@name@@) {
        $words = @(@@caps@@) + @($env:@@name@@.Split(' ') -cnotlike 'file:*/gpuenv/constraints.txt')
    }
    if ("$env:@@name@@$words") { $env:@@name@@ = @($words -ne '') -join ' ' }
}
