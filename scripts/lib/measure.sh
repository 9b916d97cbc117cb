# shellcheck shell=bash
# The benchmark's test hosts, clock and statistics. It sets $checkout and $kit first.

lab() { LAB_SHARE=${kit:?} "${checkout:?}/scripts/lab" "$1" b "${@:2}"; }
root() { lab on "$@"; }
user() { lab as "$1" timeout -k 2 "${limit:-240}" bash -c "$2" </dev/null; } # HOST SCRIPT

fresh_hosts() { lab down && lab up "$1"; }

# The first host creates a pool, and hosts FROM to TO join it.
create_pool() { user 1 "potluck create --slots 1" &>/dev/null && invite=$(user 1 'potluck invite'); }
join_pool() { # FROM TO [SLOTS]
  seq "$1" "$2" | LAB_SHARE=$kit xargs -P 2 -I{} "$checkout/scripts/lab" as b {} potluck join "$invite" --slots "${3:-1}" 2>/dev/null
}

# Seconds that SCRIPT takes, by a clock on the host itself. It must succeed, and print LINES lines if that is given.
seconds() { # HOST SCRIPT [LINES]
  user "$1" "set -o pipefail; a=\$EPOCHREALTIME; n=\$({ $2; } 2>/tmp/stderr | wc -l) && b=\$EPOCHREALTIME && ((n == ${3:-n})) ||
    { cat /tmp/stderr >&2; exit 1; }; awk \"BEGIN { print \$b - \$a }\"" ||
    fail 1 "the benchmark cannot go on" "this failed: $2" "see its output above"
}

# Reads lines of "NAME VALUE". Prints each name's median and range, and the first name's median over that one's.
summarize() { # TITLE UNIT
  printf '\n%s\n' "$1"
  awk -v unit="$2" '
    !($1 in count) { names[++kinds] = $1 }
    { for (i = ++count[$1]; i > 1 && value[$1, i - 1] > $2 + 0; i--) value[$1, i] = value[$1, i - 1]; value[$1, i] = $2 + 0 }
    END {
      for (k = 1; k <= kinds; k++) {
        name = names[k]; n = count[name]
        median = (value[name, int((n + 1) / 2)] + value[name, int(n / 2) + 1]) / 2
        if (k == 1) first = median
        printf "  %-14s median %9.3f %s  range %.3f to %.3f  runs %d", name, median, unit, value[name, 1], value[name, n], n
        print (k > 1 && median > 0 ? sprintf("  %s/this %.2f", names[1], first / median) : "")
      }
    }'
}
