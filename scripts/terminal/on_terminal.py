"""Runs a program on a pseudo-terminal: on_terminal.py COLUMNS ROWS PROGRAM...

stdin is its keyboard, and closing stdin closes the terminal. NUL, "COLUMNS ROWS" and NUL resize it.
"""
import fcntl, os, re, select, struct, sys, termios


def resize(columns, rows):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", int(rows), int(columns), 0, 0))
    return b""


master, slave = os.openpty()
resize(*sys.argv[1:3])
pid = os.fork()
if not pid:
    os.setsid()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    for stream in range(3):
        os.dup2(slave, stream)
    os.execvp(sys.argv[3], sys.argv[3:])
os.close(slave)

while True:
    source = select.select([master, 0], [], [])[0][0]
    try:
        data = os.read(source, 65536)
    except OSError:
        break
    if not data:
        break
    if source == 0:
        data = re.sub(rb"\0(\d+) (\d+)\0", lambda size: resize(*size.groups()), data)
    os.write(1 if source == master else master, data)

# The program itself closed the terminal in the usual case, and must not be hung up on while it exits.
if source == 0:
    os.close(master)
status = os.waitpid(pid, 0)[1]
sys.exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))
