"""The line types that Claude Code is known to write. `doctor` lists any other."""


def _names(text: str, under: str = "") -> set[tuple[str, str | None]]:
    return {(under, name) if under else (name, None) for name in text.split()}


KNOWN_TYPES = frozenset(
    _names("""
        user assistant system queue-operation api-request api-request-shape api-request-blob api-request-route
        call-started declined-call cost-state summary file-history-snapshot file-history-delta last-prompt
        permission-mode mode ai-title custom-title agent-name bridge-session pr-link frame-link atis-latch
        tools-used fork-context-ref
    """)
    | _names(
        """
        turn_duration compact_boundary microcompact_boundary stop_hook_summary api_error local_command
        away_summary informational bridge_status model_refusal_fallback scheduled_task_fire
        """,
        "system",
    )
    | _names(
        """
        hook_progress bash_progress agent_progress mcp_progress waiting_for_task query_update
        search_results_received
        """,
        "progress",
    )
    | _names(
        """
        file directory nested_memory instructions edited_text_file opened_file_in_ide selected_lines_in_ide
        compact_file_reference read_truncation_notice queued_command model_call hook_success hook_cancelled
        hook_non_blocking_error hook_blocking_error hook_additional_context hook_system_message skill_listing
        invoked_skills deferred_tools_delta deferred_tools_record mcp_instructions_delta agent_listing_delta
        task_reminder todo_reminder total_tokens_reminder silent_turn_reminder command_permissions diagnostics
        date date_change plan_mode plan_mode_exit plan_mode_reentry auto_mode auto_mode_exit ultra_effort_enter
        goal_status environment model session_context prompt_snapshot remote_session_change
        """,
        "attachment",
    )
)
