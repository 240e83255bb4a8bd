import { writeFileSync } from 'node:fs';
import type { Session } from '../../src/engine';
import type { makeScratch } from './scratch';
import { bash, call, type ScriptedModel, type ScriptStep, say } from './scripted-model';
import { slowMcpServer, wakeServer } from './servers/mcp';

type Stage = ReturnType<typeof makeScratch> & { model: ScriptedModel };

const FILES = 18;
const sourceOf = (file: number) =>
  Array.from({ length: 120 }, (_, line) => `export const value${line} = ${file} * ${line};\n`).join('');

/** Six turns of ten steps that read, edit and run. Resolves with the position of the first request after each event. */
export async function runSixtySteps(stage: Stage, open: (id?: string) => Session): Promise<Record<string, number>> {
  const { model, shell, path } = stage;
  const server = slowMcpServer({ instructions: 'Search the desk first.' });
  const files = {
    ...Object.fromEntries(Array.from({ length: FILES }, (_, file) => [`m${file}.js`, sourceOf(file)])),
    ...server.files,
    'AGENTS.md': 'Keep each function short, and test what you change.\n'.repeat(40),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), text);
  shell('git init -q -b trunk');
  stage.writeUserConfig({ ...model.config(), ...server.config });

  const events: Record<string, number> = {};
  const mark = (event: string) => Object.assign(events, { [event]: model.requests.length });
  let session = open();
  let file = 0;
  async function turn(firstCommand?: string): Promise<void> {
    const rounds = [firstCommand, undefined, undefined].flatMap((command): ScriptStep[] => {
      const filePath = `m${file++}.js`;
      return [
        call('read', { filePath }),
        call('edit', { filePath, oldString: 'value7 =', newString: 'seventh =' }),
        bash(command ?? `grep -n seventh ${filePath}`),
      ];
    });
    model.script(...rounds, say('Done.'));
    const { failure } = await session.runUnattended({ text: 'Rename the next three.' }, { autoApprove: true });
    if (failure) throw new Error(failure.message);
  }

  try {
    await turn('git checkout -q -b side');
    events['a new branch'] = 3;

    await wakeServer(session, path);
    mark('a late MCP server');
    await turn();

    await session.close();
    shell('git checkout -q -b third');
    session = open(session.id);
    mark('reopened on another branch');
    await turn();

    // On a busy machine the server may have missed the wait again.
    await session.mcp.restart('desk');
    await session.send({ type: 'choose', choices: { agent: 'debug' } });
    mark('a switch of agent');
    await turn();

    shell('echo Use tabs. >> AGENTS.md');
    mark('a changed AGENTS.md');
    await turn();

    await session.send({ type: 'compact' });
    await session.idle();
    mark('a compaction');
    await turn();
  } finally {
    await session.close();
  }
  return events;
}
