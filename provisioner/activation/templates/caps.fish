begin
    set -l words @@alone@@
    if test -n "$@@name@@"
        set words @@caps@@ (string split -- ' ' "$@@name@@" | string match -v -- 'file:*/gpuenv/constraints.txt')
    end
    set words (string match -r -- '.+' $words)
    if test -n "$@@name@@$words"
        set -gx @@name@@ "$words"
    end
end
