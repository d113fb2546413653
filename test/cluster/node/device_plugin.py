"""Offers the PCI addresses in its arguments to the kubelet as amd.com/gpu, as AMD's device plugin would."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc  # type: ignore[import]

FOLDER = "unix:///var/lib/kubelet/device-plugins"
SOCKET = "amd-gpu.sock"


def field(number: int, value: bytes) -> bytes:
    """A protobuf string or message of fewer than 128 bytes."""
    return bytes([number << 3 | 2, len(value)]) + value


def list_and_watch(_request: bytes, _context: object) -> Iterator[bytes]:
    yield b"".join(field(1, field(1, address.encode()) + field(2, b"Healthy")) for address in sys.argv[1:])
    threading.Event().wait()


def main() -> None:
    methods = {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        # The kubelet asks for one container at a time. An emulated GPU needs no device file.
        "Allocate": grpc.unary_unary_rpc_method_handler(lambda *_: field(1, b"")),
    }
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)])
    server.add_insecure_port(f"{FOLDER}/{SOCKET}")
    server.start()
    register = grpc.insecure_channel(f"{FOLDER}/kubelet.sock").unary_unary("/v1beta1.Registration/Register")
    register(field(1, b"v1beta1") + field(2, SOCKET.encode()) + field(3, b"amd.com/gpu"), 300, wait_for_ready=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
