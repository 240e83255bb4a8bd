import * as vscode from 'vscode';
import type { Session } from '../../engine';
import { ReinsError } from '../../engine/light';
import type { Feature } from '../feature';
import type { Log } from '../log';
import { projectOf, type Sessions, workspaceRoots } from '../sessions';
import { onClick, plainText } from '../ui';
import type { Keys } from './keys';
import { selectModel } from './select';
import { announce, chooseWay, type Way } from './set-up';

export function modelsFeature({ sessions, keys, log }: { sessions: Sessions; keys: Keys; log: Log }): Feature {
  const { engine } = sessions;
  const saveDefault = (model: string) =>
    engine.config.writeOwn({ key: 'model' }, () =>
      vscode.workspace.getConfiguration('reins').update('model', model, vscode.ConfigurationTarget.Global),
    );

  async function setUp(session: Session | undefined, way: Way): Promise<void> {
    const checked = await way.run(await engine.models(session && projectOf(session)), keys);
    if (!checked) return;
    const { name, server, tried } = checked;
    if (server) await engine.config.saveProvider(server);
    if (tried.key) await keys.set(tried.provider, tried.key);
    await saveDefault(name);
    await session?.send({ type: 'choose', choices: { model: name } });
    log.info(`Set up the model ${name}`);
    announce(checked);
  }

  async function setUpWithRetry(session: Session | undefined, via?: unknown): Promise<void> {
    const way = await chooseWay(via);
    if (!way) return;
    try {
      await setUp(session, way);
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      log.warn(error.message);
      // After a bad key the same way is retried. If it had no model to offer, the user picks another.
      const retry = { sessionId: session?.id, via: error.kind === 'no-model' ? undefined : way.via };
      onClick(vscode.window.showErrorMessage(plainText(error.message), 'Try Again'), 'reins.setUpModel', retry);
    }
  }

  return {
    commands: {
      async 'reins.setUpModel'(argument) {
        const session = workspaceRoots().length > 0 ? await sessions.named(argument) : undefined;
        await setUpWithRetry(session, Object(argument).via);
      },
      async 'reins.selectModel'(argument) {
        const session = await sessions.named(argument);
        const choices = await selectModel(session.state, await engine.models(projectOf(session)));
        if (choices === 'set-up') return setUpWithRetry(session);
        if (!choices) return;
        if (choices.model && !session.settings().model) await saveDefault(choices.model);
        await session.send({ type: 'choose', choices });
      },
    },
  };
}
