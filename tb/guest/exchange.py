"""Every RC operation between two guests, each in both roles, with every byte checked.

Run it under guest-pair: with no argument it listens, and with an address it connects.
"""

# mypy: disable-error-code=import

import ctypes
import json
import os
import random
import socket
import sys
import time
from typing import Any

import pyverbs.enums as verbs
from pyverbs.addr import GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

MESSAGES = 40
SLOT = 12288
SIZES = [1, 1023, 1024, 1025, SLOT] + random.Random(1).sample(range(1, SLOT), MESSAGES - 5)
# The buffer has an area of MESSAGES slots for each of these.
SOURCE, SENT, WRITTEN, READ, OLD_VALUES, COUNTER = (area * MESSAGES * SLOT for area in range(6))
ACCESS = (verbs.IBV_ACCESS_LOCAL_WRITE | verbs.IBV_ACCESS_REMOTE_WRITE
          | verbs.IBV_ACCESS_REMOTE_READ | verbs.IBV_ACCESS_REMOTE_ATOMIC)
GID_INDEX = 1
FIRST_PSN = 0xFFFF00  # It wraps on the way.


def content(guest: int) -> bytes:
    return random.Random(guest).randbytes(MESSAGES * SLOT)


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"{what}: {str(actual)[:200]} instead of {str(expected)[:200]}")


class Endpoint:
    def __init__(self, link: socket.socket) -> None:
        self.link = link
        self.lines = link.makefile()
        self.guest = int(os.environ["PVRDMA_GUEST"])
        self.context = Context(name=os.environ["PVRDMA_DEVICE"])
        self.pd = PD(self.context)
        self.cq = CQ(self.context, 8 * MESSAGES)
        self.mr = MR(self.pd, COUNTER + 8, ACCESS)
        ctypes.memset(self.mr.buf, 0, COUNTER + 8)
        ctypes.memmove(self.mr.buf + SOURCE, content(self.guest), MESSAGES * SLOT)
        cap = QPCap(max_send_wr=8 * MESSAGES, max_recv_wr=MESSAGES)
        self.qp = QP(self.pd, QPInitAttr(verbs.IBV_QPT_RC, scq=self.cq, rcq=self.cq, cap=cap))
        self.peer = self.swap({"qpn": self.qp.qp_num, "address": self.mr.buf, "key": self.mr.rkey,
                               "gid": self.context.query_gid(1, GID_INDEX).gid})
        self.connect()

    def swap(self, mine: Any = None) -> Any:
        self.link.sendall(json.dumps(mine).encode() + b"\n")
        return json.loads(self.lines.readline())

    def connect(self) -> None:
        route = GlobalRoute(dgid=GID(self.peer["gid"]), sgid_index=GID_INDEX, hop_limit=64)
        attr = QPAttr(port_num=1)
        attr.ah_attr = AHAttr(port_num=1, is_global=1, gr=route)
        attr.dest_qp_num = self.peer["qpn"]
        attr.qp_access_flags = ACCESS
        attr.path_mtu = verbs.IBV_MTU_1024
        attr.rq_psn = attr.sq_psn = FIRST_PSN
        attr.max_rd_atomic = attr.max_dest_rd_atomic = 4
        attr.timeout, attr.retry_cnt, attr.rnr_retry, attr.min_rnr_timer = 15, 7, 7, 12
        self.qp.to_rts(attr)

    def sge(self, offset: int, size: int) -> list[SGE]:
        return [SGE(self.mr.buf + offset, size, self.mr.lkey)]

    def post(self, opcode: int, offset: int, size: int, remote: int = 0,
             operands: tuple[int, ...] = ()) -> None:
        request = SendWR(opcode=opcode, num_sge=1, sg=self.sge(offset, size))
        if operands:
            request.set_wr_atomic(self.peer["key"], self.peer["address"] + remote, *operands)
        else:
            request.set_wr_rdma(self.peer["key"], self.peer["address"] + remote)
        self.qp.post_send(request)

    def completions(self, count: int) -> list[Any]:
        done: list[Any] = []
        while len(done) < count:
            time.sleep(0.01)
            for completion in self.cq.poll(count - len(done))[1]:
                expect(f"status of completion {len(done)}", completion.status, 0)
                done.append(completion)
        return done

    def word(self, offset: int) -> int:
        return ctypes.c_uint64.from_address(self.mr.buf + offset).value

    def check_area(self, name: str, area: int) -> None:
        source = content(1 - self.guest)
        for index, size in enumerate(SIZES):
            slot = ctypes.string_at(self.mr.buf + area + index * SLOT, SLOT)
            expect(f"{name} {index}", slot, source[index * SLOT:][:size].ljust(SLOT, b"\0"))

    def request(self) -> None:
        self.swap()
        for index, size in enumerate(SIZES):
            at = index * SLOT
            self.post(verbs.IBV_WR_SEND, SOURCE + at, size)
            self.post(verbs.IBV_WR_RDMA_WRITE, SOURCE + at, size, WRITTEN + at)
            self.post(verbs.IBV_WR_RDMA_READ, READ + at, size, SOURCE + at)
            # Together these add 3, and only if each is executed once.
            self.post(verbs.IBV_WR_ATOMIC_FETCH_AND_ADD, OLD_VALUES + at, 8, COUNTER, (1,))
            self.post(verbs.IBV_WR_ATOMIC_CMP_AND_SWP, OLD_VALUES + at + 8, 8, COUNTER,
                      (3 * index + 1, 3 * index + 3))
        self.completions(5 * MESSAGES)
        self.swap()
        self.check_area("READ", READ)
        for index in range(MESSAGES):
            old = [self.word(OLD_VALUES + index * SLOT + at) for at in (0, 8)]
            expect(f"atomics {index}", old, [3 * index, 3 * index + 1])

    def respond(self) -> None:
        for index in range(MESSAGES):
            self.qp.post_recv(RecvWR(num_sge=1, sg=self.sge(SENT + index * SLOT, SLOT)))
        self.swap()
        self.swap()
        expect("lengths", [done.byte_len for done in self.completions(MESSAGES)], SIZES)
        self.check_area("SEND", SENT)
        self.check_area("WRITE", WRITTEN)
        expect("counter", self.word(COUNTER), 3 * MESSAGES)


def main() -> None:
    port = 18600
    if len(sys.argv) > 1:
        link = socket.create_connection((sys.argv[1], port))
    else:
        link = socket.create_server(("", port)).accept()[0]
    endpoint = Endpoint(link)
    for requester in (0, 1):
        if requester == endpoint.guest:
            endpoint.request()
        else:
            endpoint.respond()
    endpoint.swap()


if __name__ == "__main__":
    main()
