"""The process behind `support.scripted`: FOLDER [http|sse PORT]. Standard library only."""

import json
import sys
import threading
from pathlib import Path

from behaviour import Server

server = Server(Path(sys.argv[1]))
stdout_lock = threading.Lock()


def write_line(data):
    with stdout_lock:
        sys.stdout.buffer.write(data + b"\n")
        sys.stdout.buffer.flush()


if len(sys.argv) > 2:
    from over_http import listen

    print(listen(server, sys.argv[2], int(sys.argv[3])), flush=True)
    sys.stdin.read()  # so that it never outlives the test run
else:
    for line in sys.stdin.buffer:
        message = json.loads(line)
        server.record(message)
        if message.get("method") == "initialize":
            server.listeners[write_line] = None
        threading.Thread(target=server.receive, args=(message, write_line), daemon=True).start()
server.end_of_input()
