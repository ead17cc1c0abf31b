"""OpenAI's Chat Completions API, which most other providers speak too."""

from collections.abc import AsyncGenerator
from typing import Any

import httpx2
import openai
from openai.resources.chat import AsyncCompletions
from openai.types.chat import ChatCompletionChunk

from promptshelf.evaluation.models.answer import Exchange
from promptshelf.evaluation.models.conversation import Part, Turn
from promptshelf.evaluation.models.failures import ProviderError
from promptshelf.jsontypes import Json

_FINISH_REASONS = {"content_filter": "refusal"}


async def stream(exchange: Exchange, http: httpx2.AsyncClient) -> AsyncGenerator[str]:
    answer, is_refusal = exchange.answer, False
    try:
        async with await _open(exchange, http) as chunks:
            async for chunk in chunks:
                if chunk.usage:
                    answer.input_tokens = int(chunk.usage.prompt_tokens or 0)
                    answer.output_tokens = int(chunk.usage.completion_tokens or 0)
                for choice in chunk.choices or ():
                    if delta := choice.delta:
                        is_refusal |= bool(delta.refusal)
                        yield delta.content or delta.refusal or ""
                    if reason := choice.finish_reason:
                        named = _FINISH_REASONS.get(reason, reason)
                        answer.finish_reason = "refusal" if is_refusal else named
    except openai.APIConnectionError as error:
        raise error.__cause__ or httpx2.ConnectError("") from None
    except openai.APIError as error:
        raise ProviderError(error.body, getattr(error, "response", None)) from None


async def _open(
    exchange: Exchange, http: httpx2.AsyncClient
) -> openai.AsyncStream[ChatCompletionChunk]:
    model, sampling = exchange.model, exchange.sampling
    client = openai.AsyncOpenAI(
        api_key=model.key or "none",  # or the library would send OPENAI_API_KEY to this address
        base_url=model.url,
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
    )

    async def create(limit: str) -> openai.AsyncStream[ChatCompletionChunk]:
        options: Json = {limit: sampling.max_tokens}
        chunks: openai.AsyncStream[ChatCompletionChunk] = await AsyncCompletions(client).create(
            model=model.id,
            messages=[_message(turn) for turn in exchange.conversation.turns],
            temperature=openai.omit if sampling.temperature is None else sampling.temperature,
            stream=True,
            stream_options={"include_usage": True},
            **options,
        )
        return chunks

    # OpenAI's reasoning models refuse the limit's old name, and other servers ignore its new one.
    if model.provider.name != "openai" or not model.is_at_default_url:
        try:
            return await create("max_tokens")
        except openai.BadRequestError as error:
            if "max_completion_tokens" not in error.message:
                raise
    return await create("max_completion_tokens")


def _message(turn: Turn) -> Any:
    content = [_content(part) for part in turn.parts] if turn.files else turn.text
    return {"role": turn.role, "content": content}


def _content(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = f"data:{part.media_type};base64,{part.base64}"
    if part.is_picture:
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": "attachment.pdf", "file_data": url}}
