export const HELP = `Reins, an AI coding agent whose rules do what they say.

reins run [PROMPT | -]         Do a task unattended. Piped input is added to the prompt.
  --agent NAME                 code (the default), plan, debug, orchestrator or your own
  -m, --model PROVIDER/MODEL
  -f, --file FILE              Attach a file; may be repeated
  --command NAME               Run a custom command, with PROMPT as its arguments
  -c, --continue               Go on with this folder's latest session
  -s, --session ID             Go on with that session
  --format text|json
  --no-auto-approve            Reject what would ask, instead of approving it once
  --check COMMAND              Must pass at the end; failures go back to the model; may be repeated
  --worktree                   Work in a git worktree of its own, which reins apply merges back
  --max-steps N, --max-cost DOLLARS, --timeout SECONDS
reins explain NAME SUBJECT     Show the verdict, its rule and what "Always" would save; runs nothing
  --agent NAME, --format text|json
reins doctor                   Show the build, root, config files, shell and model
  --prompt                     Also print the exact prompt and tool texts
reins sessions                 List this folder's sessions
  --all                        Those of every folder
  --format text|json
reins undo                     Take back the files that the last turn changed, keeping your own edits
  -s, --session ID             In that session, not this folder's latest
  --dry-run                    Only show what would happen
  --list, --to NUMBER          Number the messages; rewind files and conversation to just before one
  --also PATH, --also-all      Also undo changes that could not be attributed to the agent
  --also-kept                  Also undo changes that you kept in the editor
  --skip                       Give up on conflicts, so that the next undo goes further back
  --redo                       Put back what the last undo took
reins apply                    Merge a worktree's work into this folder; reins undo takes it back
  -s, --session ID             That session's, not the latest worktree's
  --dry-run                    Only show what would happen
  --update                     Instead merge this folder's changes into the worktree, marking conflicts
reins discard                  Remove a worktree whose work is applied
  -s, --session ID
  --branch NAME                First commit its work to a new branch
  --force                      Even with work that was not applied
reins confirm                  Accept held changes of config, and other agents' settings
reins acp                      Serve an editor such as Zed over the Agent Client Protocol, on stdin and stdout

Every command takes --no-project-config, and all but acp take --dir DIR (the workspace root).

Exit codes: 0 done, 1 failed, 2 bad usage or config, 3 a call needed a person, 4 a limit or a loop,
5 a check still fails, 130 and 143 interrupted.
`;
