#!/bin/bash
#SBATCH --job-name=after
#SBATCH --ntasks=1
#SBATCH --output=after.out

cat scaled-*.txt | awk '{ total += $1 } END { print "the sweep gave", total }'
