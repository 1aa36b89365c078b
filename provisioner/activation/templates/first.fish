begin
    set -l first @@folders@@
    set -l rest
    if test -n "$@@name@@"
        for entry in (string split : -- "$@@name@@")
            contains -- "$entry" $first; or set -a rest "$entry"
        end
    end
    set -gx @@name@@ $first $rest
end
