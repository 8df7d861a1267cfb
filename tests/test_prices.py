"""Prices, against genai-prices and by their own rules."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from ccprof.transcript.writer import SessionWriter

MODELS = (
    "fable-5-2 mythos-5-2 fable-5-1 fable-5 opus-5-6 opus-5-5 opus-5 opus-4-8 opus-4-7 opus-4-6 opus-4-5-20251101"
    " opus-4-1-20250805 opus-4-20250514 sonnet-5-6 sonnet-5-5 sonnet-5 sonnet-4-6 sonnet-4-5-20250929"
    " sonnet-4-20250514 3-7-sonnet-20250219 3-5-sonnet-20241022 haiku-5-5 haiku-4-5-20251001 3-5-haiku-20241022"
)
MINE = "input = 1\noutput = 0\ncache_read = 0\n"


def session_of(model, day="2026-10-01", reads=(50_000,), **extra):
    session = SessionWriter(model=model, now=datetime.fromisoformat(day).replace(tzinfo=UTC))
    session.prompt()
    for read in reads:
        [line] = session.reply()
        line["message"]["usage"] = {
            "input_tokens": 1_000,
            "output_tokens": 700,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": 9_000,
            "cache_creation": {"ephemeral_5m_input_tokens": 4_000, "ephemeral_1h_input_tokens": 5_000},
            **extra,
        }
    return session


def cost(ccprof, session):
    ccprof.save(session)
    return ccprof.json("usage", "--session", session.session_id)["totals"]["cost_usd"]


def configure(ccprof, text):
    ccprof.home.mkdir(exist_ok=True)
    (ccprof.home / "config.toml").write_text(text)


@pytest.mark.parametrize(
    ("model", "day", "read", "speed"),
    [
        *((model, "2026-10-01", 50_000, "standard") for model in MODELS.split()),
        *((model, "2026-10-01", 50_000, "fast") for model in ("fable-5-2", "opus-5-5", "opus-5", "opus-4-8")),
        ("haiku-5-5", "2026-11-01", 90_000, "standard"),
        ("haiku-5-5", "2026-11-01", 90_001, "standard"),
        ("opus-5-6", "2026-12-22", 500_000, "standard"),
        ("opus-4-6", "2026-03-12", 300_000, "standard"),
        ("opus-4-6", "2026-03-13", 300_000, "standard"),
        ("sonnet-4-6", "2026-03-12", 300_000, "standard"),
        ("sonnet-4-5", "2026-04-01", 300_000, "standard"),
    ],
)
def test_prices_agree_with_genai_prices(ccprof, model, day, read, speed):
    session = session_of(f"claude-{model}", day, [read], speed=speed)
    used = Usage(
        input_tokens=10_000 + read,
        output_tokens=700,
        cache_read_tokens=read,
        cache_write_tokens=9_000,
        cache_write_1h_tokens=5_000,
    )
    theirs = calc_price(
        used,
        session.model,
        provider_id="anthropic",
        genai_request_timestamp=session.now,
        price_context={"speed": "fast"} if speed == "fast" else None,
    )
    assert cost(ccprof, session) == pytest.approx(float(theirs.total_price))


@pytest.mark.parametrize(
    ("named", "plain", "factor"),
    [
        ("claude-opus-5-6[1m]", "claude-opus-5-6", 1),
        ("claude-opus-4-5@20251101", "claude-opus-4-5", 1),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", 1),
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", 1.1),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-0", 1),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6", "claude-opus-5-6", 1.1),
    ],
)
def test_providers_ids(ccprof, named, plain, factor):
    assert cost(ccprof, session_of(named)) == pytest.approx(factor * cost(ccprof, session_of(plain)))


@pytest.mark.parametrize(("place", "factor"), [("us", 1.1), ("not_available", 1)])
def test_a_premium_needs_evidence(ccprof, place, factor):
    usual = cost(ccprof, session_of("claude-opus-5"))
    assert cost(ccprof, session_of("claude-opus-5", inference_geo=place)) == pytest.approx(factor * usual)


def test_an_unknown_model_is_unpriced_not_free(ccprof):
    assert cost(ccprof, session_of("claude-opus-5-9")) is None
    advised = session_of("claude-opus-5")
    advised.advisor(model="claude-oracle-1")
    assert cost(ccprof, advised) > 0
    report = ccprof.json("usage")
    assert report["unpriced_models"] == ["claude-opus-5-9", "claude-oracle-1"]
    assert report["totals"]["advisor_cost_usd"] is None
    printed = ccprof.run("usage").out
    assert "at least" in printed and "$0.00" not in printed


@pytest.mark.parametrize(
    ("model", "config"),
    [
        ("claude-opus-5", f"[prices.claude-opus-5]\n{MINE}"),
        ("claude-opus-4-20250514", f"[prices.claude-opus-4]\n{MINE}"),
        ("arn:aws:bedrock:x/abc", f'[aliases]\n"arn:aws:bedrock:x/abc" = "mine"\n[prices.mine]\n{MINE}'),
    ],
)
def test_overrides_and_aliases_apply_to_what_is_already_stored(ccprof, model, config):
    session = session_of(model)
    cost(ccprof, session)
    configure(ccprof, config)
    assert cost(ccprof, session) == pytest.approx((1_000 + 4_000 * 1.25 + 5_000 * 2) / 1e6)
    assert "Your own prices" in ccprof.run("usage").out


def test_a_tier_of_any_size_is_chosen_for_each_request(ccprof):
    configure(ccprof, f"[prices.mine]\n{MINE}long_context = {{ above = 32_000, input = 10, output = 1 }}")
    assert cost(ccprof, session_of("mine", reads=[22_000, 22_001])) == pytest.approx(0.016 + 0.16)


@pytest.mark.parametrize("by", ["day", "model"])
def test_an_unpriced_request_with_an_unpriced_advisor_counts_once(ccprof, by):
    session = SessionWriter(model="local-small")
    session.prompt()
    session.reply()
    session.advisor(model="local-large")
    session.advisor(model="local-large")
    ccprof.save(session)
    totals = ccprof.json("usage", "--by", by)["totals"]
    assert (totals["requests"], totals["unpriced_requests"]) == (3, 3)
    assert ccprof.json("sessions")["rows"][0]["unpriced_requests"] == 3
