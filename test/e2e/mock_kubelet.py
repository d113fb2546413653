"""The kubelet's PodResources service, as a program: mock_kubelet.py SOCKET REPLY_FILE.

Messages are put together by field number, so that they do not depend on the product's own .proto file.
"""

import concurrent.futures
import sys
import time
from pathlib import Path

import grpc
from harness.processes import Background

HANG = b"hang"
REFUSE = b"refuse"


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, *values):
    """A length-delimited field, once for each value."""
    encoded = (value.encode() if isinstance(value, str) else value for value in values)
    return b"".join(varint(number << 3 | 2) + varint(len(value)) + value for value in encoded)


def plugin_devices(resource, *ids):
    numa_node = field(3, field(1, b"\x08\x01"))
    return field(2, field(1, resource) + field(2, *ids) + numa_node)


def dra_device(driver="", device="", cdi=""):
    claimed = field(1, field(1, cdi)) + field(2, driver) + field(3, "node-1") + field(4, device)
    return field(5, field(2, "claim") + field(3, "team") + field(4, claimed))


def pod(name, *resources, namespace="team", container="main"):
    """A reply that lists one pod. Replies can be joined."""
    cpu_ids = field(3, b"\x02\x03")
    containers = field(3, field(1, container) + cpu_ids + b"".join(resources))
    return field(1, field(1, name) + field(2, namespace) + containers)


class Kubelet:
    """Starts this program, and changes its reply."""

    def __init__(self, workspace, socket=None):
        self.workspace = workspace
        self.socket = socket or workspace.path / "kubelet.sock"
        self.flags = ["--path.kubelet-socket", self.socket]
        self.process = None

    def answer(self, reply):
        return self.workspace.write("kubelet.reply", reply)

    def start(self, reply):
        command = [sys.executable, __file__, self.socket, self.answer(reply)]
        self.process = Background(command, self.workspace.write("kubelet.log", ""))
        self.process.wait_for_log("serving")

    def stop(self):
        if self.process:
            self.process.stop()


def main(socket, reply_file):
    def answer(_request, context):
        reply = Path(reply_file).read_bytes()
        print(f"asked; answering with {len(reply)} bytes", flush=True)
        if reply == REFUSE:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "rejected by rate limit")
        while reply == HANG and context.is_active():
            time.sleep(0.1)
        return reply

    methods = {"List": grpc.unary_unary_rpc_method_handler(answer)}
    service = grpc.method_handlers_generic_handler("v1.PodResourcesLister", methods)
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(2), [service])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print("serving", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main(*sys.argv[1:])
