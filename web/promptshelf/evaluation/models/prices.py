"""What an answer cost, by the price list that comes with genai-prices."""

from promptshelf.evaluation.models.answer import Answer
from promptshelf.evaluation.models.model import Model


def cost_of(model: Model, answer: Answer) -> float | None:
    """In US dollars. At another address, such as a company's proxy, it is the list price."""
    if not model.provider.is_hosted:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=answer.input_tokens, output_tokens=answer.output_tokens)
    for url in (model.url, model.provider.default_url):
        try:
            return float(calc_price(usage, model.id, provider_api_url=url).total_price)
        except LookupError:
            continue
    return None
