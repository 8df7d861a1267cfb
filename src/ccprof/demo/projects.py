"""The three imaginary projects, and the work that is done in them."""

from dataclasses import dataclass

OPUS = "claude-opus-5-6"
SONNET = "claude-sonnet-5-6"
HAIKU = "claude-haiku-4-5-20251001"


@dataclass(frozen=True)
class Task:
    """One piece of work: how it is asked for, what Claude finds, and the files involved."""

    title: str
    prompt: str
    finding: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class Project:
    """A folder, its settings and its tasks. Pairs are sizes at the start and the end of the history."""

    path: str
    model: str
    trigger_tokens: int
    prefix_tokens: tuple[int, int]
    instruction_tokens: tuple[int, int]
    test_command: str
    lint_command: str
    mcp_tools: tuple[str, ...]
    tasks: tuple[Task, ...]


STOREFRONT = Project(
    path="/home/demo/storefront",
    model=OPUS,
    trigger_tokens=167_000,
    prefix_tokens=(17_000, 17_400),
    instruction_tokens=(900, 1_000),
    test_command="pytest -q",
    lint_command="ruff check .",
    mcp_tools=("mcp__github__get_issue", "mcp__github__list_pull_requests", "mcp__sentry__search_events"),
    tasks=(
        Task(
            "Fix double charges on checkout retry",
            "Some customers were charged twice when checkout timed out. Can you find out why?",
            "Each retry makes a new idempotency key, so the gateway sees a second payment.",
            ("shop/checkout/payment.py", "shop/checkout/gateway.py", "tests/test_payment.py"),
        ),
        Task(
            "Round VAT per invoice line",
            "Invoice totals are a cent off from what accounting gets. Have a look at the VAT code.",
            "We round once on the total, while the ledger rounds each line.",
            ("shop/billing/tax.py", "shop/billing/invoice.py", "tests/test_tax.py"),
        ),
        Task(
            "Speed up the order history page",
            "The order history takes four seconds for big accounts. Where does the time go?",
            "The view loads the shipments of each order with a separate query.",
            ("shop/orders/views.py", "shop/orders/queries.py", "tests/test_order_history.py"),
        ),
        Task(
            "Release stock from abandoned carts",
            "Items stay reserved after people leave. Reservations should lapse after 30 minutes.",
            "Reservations have no expiry; only a finished order releases them.",
            ("shop/stock/reservations.py", "shop/cart/service.py", "tests/test_reservations.py"),
        ),
        Task(
            "Add partial refunds",
            "Support wants to refund single items. What would that take?",
            "A refund points at a whole order, so it needs lines of its own first.",
            ("shop/billing/refunds.py", "shop/orders/models.py", "tests/test_refunds.py"),
        ),
        Task(
            "Stop coupons from stacking",
            "Someone combined three coupons and paid nothing. Only the best one should apply.",
            "Exclusivity is checked when a coupon is added, but not when carts are merged.",
            ("shop/cart/discounts.py", "shop/cart/merge.py", "tests/test_discounts.py"),
        ),
        Task(
            "Rate-limit the login endpoint",
            "We are seeing credential stuffing on /login. Add a limit per account and per address.",
            "There is a limiter already, but it keys on the proxy's address.",
            ("shop/accounts/login.py", "shop/web/throttle.py", "tests/test_login.py"),
        ),
        Task(
            "Verify carrier webhook signatures",
            "Do we check that shipping webhooks really come from the carrier?",
            "No: the signature header is parsed and then never compared.",
            ("shop/shipping/webhooks.py", "shop/shipping/carriers.py", "tests/test_webhooks.py"),
        ),
        Task(
            "Make search ignore accents",
            "Searching for 'creme' should find 'crème brûlée torch'. It finds nothing.",
            "Titles are folded when indexed, but with a different form than queries are.",
            ("shop/search/index.py", "shop/search/query.py", "tests/test_search.py"),
        ),
        Task(
            "Move receipts to the job queue",
            "Checkout waits for the receipt email to be sent. Move that to the background.",
            "The mailer runs inside the order's transaction, so it must be queued after the commit.",
            ("shop/mail/receipts.py", "shop/jobs/queue.py", "tests/test_receipts.py"),
        ),
        Task(
            "Fix the flaky delivery date test",
            "test_delivery_estimate fails about once a day in CI and never locally.",
            "It uses the local date, which differs from the warehouse's after 23:00 UTC.",
            ("shop/shipping/estimates.py", "shop/shipping/holidays.py", "tests/test_estimates.py"),
        ),
    ),
)

WAREHOUSE = Project(
    path="/home/demo/data-warehouse",
    model=OPUS,
    trigger_tokens=367_000,
    prefix_tokens=(33_000, 58_000),
    instruction_tokens=(2_500, 7_500),
    test_command="uv run pytest -q",
    lint_command="sqlfluff lint models/",
    mcp_tools=("mcp__postgres__query", "mcp__grafana__search_dashboards", "mcp__linear__get_issue"),
    tasks=(
        Task(
            "Deduplicate late events",
            "Yesterday's revenue is 3% too high in the dashboard. I suspect duplicates.",
            "Events that arrive after midnight are loaded into both partitions.",
            ("pipelines/load_events.py", "models/staging/events.sql", "tests/test_load_events.py"),
        ),
        Task(
            "Make the orders model incremental",
            "The nightly rebuild of orders takes 50 minutes. Can it be incremental?",
            "Yes, if refunds also bump the order's update time; today they do not.",
            ("models/marts/orders.sql", "pipelines/nightly.py", "tests/test_orders_model.py"),
        ),
        Task(
            "Backfill exchange rates",
            "Exchange rates are missing for weekends, so some totals are null.",
            "The join wants an exact date; it should take the latest rate on or before it.",
            ("pipelines/exchange_rates.py", "models/marts/revenue.sql", "tests/test_rates.py"),
        ),
        Task(
            "Alert on stale sources",
            "The CRM export stopped for three days and nobody noticed. Add a freshness check.",
            "An empty file counts as a good load, so the job stayed green.",
            ("pipelines/freshness.py", "pipelines/alerts.py", "tests/test_freshness.py"),
        ),
        Task(
            "Mask emails in staging",
            "Analysts can see raw email addresses in staging. Hash them on the way in.",
            "Two models join on the address, so both need the same salted hash.",
            ("pipelines/masking.py", "models/staging/customers.sql", "tests/test_masking.py"),
        ),
        Task(
            "Correct weekly retention cohorts",
            "Week 0 retention shows 104% for one cohort. That can't be right.",
            "Cohorts start on Monday and activity weeks on Sunday.",
            ("models/marts/retention.sql", "pipelines/calendar.py", "tests/test_retention.py"),
        ),
    ),
)

HANDBOOK = Project(
    path="/home/demo/handbook",
    model=SONNET,
    trigger_tokens=67_000,
    prefix_tokens=(19_500, 19_500),
    instruction_tokens=(400, 400),
    test_command="npm test",
    lint_command="npm run lint",
    mcp_tools=(),
    tasks=(
        Task(
            "Update the Korean install guide",
            "설치 안내 문서가 영어판보다 오래됐어요. 최신 내용으로 맞춰 주세요.",
            "The Korean page lacks the two sections on proxies and upgrading.",
            ("docs/ko/설치_안내.md", "docs/en/install.md", "src/sidebar.ts"),
        ),
        Task(
            "Fix anchors in Korean headings",
            "Links to headings on the Korean FAQ all jump to the top of the page.",
            "The slug function drops every letter outside ASCII, leaving empty anchors.",
            ("src/slugify.ts", "docs/ko/자주_묻는_질문.md", "src/toc.ts"),
        ),
        Task(
            "Write the release notes",
            "Draft release notes from the commits since the last tag, in both languages.",
            "There are four changes that users will notice; the rest is internal.",
            ("docs/en/release-notes.md", "docs/ko/릴리스_노트.md", "src/feed.ts"),
        ),
        Task(
            "Keep the page when switching language",
            "Switching language always takes me back to the home page.",
            "Translated pages have different file names, and nothing maps one to the other.",
            ("src/locale.ts", "src/routes.ts", "docs/ko/시작하기.md"),
        ),
    ),
)
