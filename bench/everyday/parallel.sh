find tree -name '*.txt' -print0 | xargs -0 -n 1 -P 4 gzip -kf
find tree -name '*.gz' -delete -print | wc -l
