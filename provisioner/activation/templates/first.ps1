& {
    $first = @(@@folders@@)
    $rest = @(if ($env:@@name@@) { $env:@@name@@.Split('@@separator@@') | Where-Object { $first -cnotcontains $_ } })
    $env:@@name@@ = ($first + $rest) -join '@@separator@@'
}
