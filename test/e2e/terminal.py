"""Runs a program on a pseudo-terminal, and tells what a person would see."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios

PATIENCE_SECONDS = 300


class Terminal:
    def __init__(self, *command, columns=100, term="xterm", **options):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": term},
            **options,
        )
        os.close(slave)
        self.received = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        os.close(self.master)

    def feed(self, content):
        """Gives the program all of its standard input."""
        with self.process.stdin as pipe:
            pipe.write(content)

    def read(self):
        """Returns False once the program has ended."""
        assert select.select([self.master], [], [], PATIENCE_SECONDS)[0], self.received
        try:
            self.received += os.read(self.master, 1 << 16)
        except OSError:
            return False
        return True

    def wait_for(self, pattern):
        while not re.search(pattern, self.received.decode(errors="replace")):
            assert self.read(), self.received

    def finish(self, status=0):
        """The lines that are left on the screen."""
        while self.read():
            pass
        assert self.process.wait() == status, self.received
        lines, column = [""], 0
        for piece in re.findall(r"\x1b\[K|.", self.received.decode(), re.DOTALL):
            if piece == "\n":
                lines.append("")
            elif piece == "\r":
                column = 0
            elif piece == "\x1b[K":
                lines[-1] = lines[-1][:column]
            else:
                lines[-1] = lines[-1][:column] + piece + lines[-1][column + 1 :]
                column += 1
        return lines if lines[-1] else lines[:-1]
