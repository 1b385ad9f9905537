"""The socket protocol of the 2019 and 2020 contests: a JSON sample in, its bare reply out."""

import asyncio
from contextlib import suppress

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.segmentation import segment
from dialogue_kit.serving.connections import Deadlines
from dialogue_kit.serving.limits import Refusal, check_size, status_of
from dialogue_kit.serving.payloads import PADDING, Nesting
from dialogue_kit.serving.samples import samples_of
from dialogue_kit.serving.service import Service, Steps
from dialogue_kit.serving.worker import Worker

_READ_BYTES = 65536


class Contest:
    def __init__(self, service: Service, worker: Worker, deadlines: Deadlines) -> None:
        self._service, self._worker, self._deadlines = service, worker, deadlines

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The protocol has no errors: a client would take any text for the reply."""
        self._deadlines.start(writer.transport)
        try:
            if body := await _request(reader):
                self._deadlines.clear(writer.transport)
                [reply] = await self._worker.ask(
                    lambda: self._steps(body), lambda: _departure(reader)
                )
                writer.write(" ".join(segment(reply)).encode())
        except ConnectionError:
            pass
        except InputError:
            # Its message may quote the request.
            say("TCP: no reply: the sample is not valid; POST it to /replies to see why")
        except Exception as error:
            say(f"TCP: no reply: {status_of(error)[1]}")
        finally:
            self._deadlines.clear(writer.transport)
            writer.close()

    def _steps(self, body: bytes) -> Steps[list[str]]:
        samples = samples_of(body)
        if len(samples) > 1:
            raise Refusal(400, "a request must be one sample, with a 'history'")
        return self._service.replies(samples)


async def _departure(reader: asyncio.StreamReader) -> None:
    """Only a reset shows it: a client that closed may have closed just its sending half."""
    with suppress(OSError):
        while await reader.read(_READ_BYTES):
            pass
        await asyncio.Event().wait()


async def _request(reader: asyncio.StreamReader) -> bytes:
    """Nothing marks a request's end but the bracket that closes it. Empty if nothing was sent."""
    body, size, nesting = bytearray(), 0, Nesting()
    while not nesting.has_closed:
        part = await reader.read(_READ_BYTES)
        if not part:
            if body:
                raise Refusal(400, "the request was cut short, or came too slowly")
            break
        size += len(part)
        check_size(size)
        body += part if body else part.lstrip(PADDING)
        # This also turns away HTTP, which any web page can send to this port.
        if body and not body.startswith(b"{"):
            raise Refusal(400, "a request must be a JSON object")
        nesting.read(part)
    return bytes(body)
