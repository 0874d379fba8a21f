export LC_ALL=C
tr A-Z a-z < book.txt | tr -cs a-z '\n' | sort | uniq -c | sort -k1,1nr -k2 | awk 'NR <= 20 { print $1, $2 }'
