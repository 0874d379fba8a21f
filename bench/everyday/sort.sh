LC_ALL=C sort -u addresses.txt
