"""Runs a program on a pseudo-terminal of 80 columns. stdin is its keyboard, and closing stdin closes the terminal."""
import fcntl, os, select, struct, sys, termios

master, slave = os.openpty()
fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
pid = os.fork()
if not pid:
    os.setsid()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    for stream in range(3):
        os.dup2(slave, stream)
    os.execvp(sys.argv[1], sys.argv[1:])
os.close(slave)

while True:
    source = select.select([master, 0], [], [])[0][0]
    try:
        data = os.read(source, 65536)
    except OSError:
        break
    if not data:
        break
    os.write(1 if source == master else master, data)

# The program itself closed the terminal in the usual case, and must not be hung up on while it exits.
if source == 0:
    os.close(master)
status = os.waitpid(pid, 0)[1]
sys.exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))
