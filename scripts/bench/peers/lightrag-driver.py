"""LightRAG at its defaults. Each line of input names notes to remove and to add, and is answered with the graph."""

import asyncio
import json
import os
import sys
from pathlib import Path

import numpy
from lightrag import LightRAG
from lightrag.llm.ollama import ollama_model_complete
from lightrag.utils import EmbeddingFunc

vault, host = sys.argv[1:]


async def embed(texts):
    """Embeddings are not counted, and building a graph does not read them."""
    return numpy.ones((len(texts), 8))


async def main():
    rag = LightRAG(
        working_dir="storage",
        llm_model_func=ollama_model_complete,
        llm_model_name="qwen3.5:0.8b",
        llm_model_kwargs={"host": host},
        embedding_func=EmbeddingFunc(embedding_dim=8, func=embed),
    )
    await rag.initialize_storages()
    while line := await asyncio.to_thread(sys.stdin.readline):
        change = json.loads(line)
        for key in change["removed"]:
            # This keeps the cache of answers, so a chunk that comes back unchanged costs no call.
            result = await rag.adelete_by_doc_id(key)
            assert result.status == "success", result
        if keys := change["added"]:
            texts = [Path(vault, key).read_text() for key in keys]
            # It takes two files of one name for duplicates, whatever their folders.
            await rag.ainsert(texts, ids=keys, file_paths=[key.replace("/", " - ") for key in keys])
        counts = await rag.get_processing_status()
        assert sum(counts.values()) == counts["processed"], counts
        graph = rag.chunk_entity_relation_graph
        answer = {"labels": await graph.get_all_labels(), "edges": len(await graph.get_all_edges())}
        os.write(3, (json.dumps(answer) + "\n").encode())
    await rag.finalize_storages()


asyncio.run(main())
