#!/usr/bin/python3
"""churn.py: changes files in every way that must happen exactly once, until the file `stop` appears."""
import fcntl
import mmap
import os

rank = os.environ["POTLUCK_RANK"]
os.mkdir(rank)
os.chdir(rank)
locked = open("locked", "w")
fcntl.lockf(locked, fcntl.LOCK_EX)
nameless = open("nameless", "w+b", buffering=0)
os.remove("nameless")
log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
with open("mapped", "w+b") as file:
    file.truncate(4096)
    mapped = mmap.mmap(file.fileno(), 4096)
os.symlink("log", "link")
os.mkdir("many")
for name in range(1500):
    open(f"many/{name}", "x").close()
print("ready", rank, flush=True)

turn = 0
while not os.path.exists("../stop"):
    turn += 1
    for line in range(40):
        os.write(log, b"%d %d\n" % (turn, line))
    with open("slow", "a") as slow:
        slow.write(f"{turn}\n")
    os.mkdir(f"d{turn}")
    with open(f"d{turn}/new", "x") as new:
        new.write(str(turn))
    os.rename(f"d{turn}", "moved")
    os.rename("moved/new", "latest")
    os.rmdir("moved")
    assert open("latest").read() == str(turn)
    nameless.write(b"x")
    mapped[turn % 4096] = 1
    mapped.flush()
    with open("/tmp/own" + rank, "a") as own:
        own.write("y")
    if turn % 50 == 0:
        assert sorted(map(int, os.listdir("many"))) == list(range(1500))

# Software that no rank has read before.
import decimal  # noqa: E402

os.close(log)
nameless.seek(0)
assert nameless.read() == b"x" * turn
assert open("/tmp/own" + rank).read() == "y" * turn
assert open("link").read() == "".join(f"{each} {line}\n" for each in range(1, turn + 1) for line in range(40))
assert open("slow").read().split() == [str(each) for each in range(1, turn + 1)]
assert open("mapped", "rb").read().count(1) == min(turn, 4096)
print("exact", rank, decimal.Decimal(turn > 0))
