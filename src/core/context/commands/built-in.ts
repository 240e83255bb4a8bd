import type { CommandConfig } from '../../base/config';

export const BUILT_IN_COMMANDS: Record<string, CommandConfig> = {
  init: {
    description: 'Write or improve AGENTS.md for this project',
    template: `Write AGENTS.md at the workspace root: what a coding agent needs to know to work in this project. If the file exists, improve it in place and keep what is still true.

First read the README, the manifests, the CI and lint config, a few typical source and test files, and any instructions for other agents (CLAUDE.md, .cursor/rules, .github/copilot-instructions.md). Then put down:
- the exact commands to build, lint, run all tests and run one test
- how the code is laid out, where the folder names do not already say it
- conventions that differ from the language's usual ones
- traps: generated files, required services, steps that must come in order

Write only what you confirmed in the files, with no general advice, in at most 60 lines.`,
  },
  review: {
    description: 'Review uncommitted changes, or a commit, branch or path',
    template: `Review code changes. Change nothing.

With no target named at the end of this message, review the uncommitted changes: \`git status --short\`, \`git diff HEAD\` and the untracked files. For a commit use \`git show\`, for a branch \`git diff BRANCH...HEAD\`, and for a path its uncommitted changes, or the file itself if it has none.

Read enough of the surrounding code and its callers to be sure of each finding. Look for wrong behaviour, unhandled failures and edge cases, security holes, broken callers, missing tests and breaches of the project's instructions. Leave out matters of taste, and faults that the change did not bring.

List the findings, the most serious first. Give each its path:line, the input or situation in which it goes wrong, and the fix. If there are none, say so and say what you checked.`,
  },
};
