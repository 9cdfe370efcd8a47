"""Hindsight at its defaults, with no LLM. Each line of input brings a bank's notes or a question, and gets one back."""

import asyncio
import json
import os
import sys
from datetime import datetime

from hindsight_api import MemoryEngine, RequestContext
from hindsight_api.engine.memory_engine import Budget


def content_of(note):
    dated = {"event_date": datetime.fromisoformat(note["created_at"])} if "created_at" in note else {}
    return {"content": note["body"], "document_id": note["key"], **dated}


async def serve(memory, request):
    bank, context = request["bank"], RequestContext()
    if "notes" in request:
        await memory.retain_batch_async(bank, [content_of(note) for note in request["notes"]], request_context=context)
        return {}
    # MID is what its HTTP API asks for by default.
    found = await memory.recall_async(bank, request["question"], budget=Budget.MID, request_context=context)
    return {"keys": list(dict.fromkeys(fact.document_id for fact in found.results))}


async def main():
    memory = MemoryEngine()
    await memory.initialize()
    while line := await asyncio.to_thread(sys.stdin.readline):
        os.write(3, (json.dumps(await serve(memory, json.loads(line))) + "\n").encode())
    await memory.close()


asyncio.run(main())
