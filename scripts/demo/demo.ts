import { writeTree } from '../../test/support/scratch';
import {
  bash,
  call,
  contentOf,
  type ScriptedReply,
  type SeenRequest,
  say,
  startModel,
} from '../../test/support/scripted-model';
import { sampleProject } from './sample';

const NOTE = '*This demo is scripted. To use a real model, run `npm start` without `--demo`.*';

const typed = (text: string) => ({ text: text.split(/(?<= )/), pauseMs: 25 });

/** The reply's place in the story is the number of results since the person's last message. */
function nextReply({ body: { messages } }: SeenRequest): ScriptedReply {
  const results = messages
    .slice(messages.findLastIndex(({ role }) => role === 'user'))
    .filter(({ role }) => role === 'tool');
  const last = contentOf(results.at(-1));
  const ending = (text: string) => say('', typed(`${text}\n\n${NOTE}`));
  const story = [
    () => call('grep', { pattern: 'total' }, typed('I am a scripted model. I will look for the code under test.')),
    () => call('read', { filePath: 'cart.js' }),
    () =>
      last.includes('item.quantity')
        ? ending('`cart.js` is already fixed. "Reins: Undo Last Turn" or a restart of the demo brings the bug back.')
        : call(
            'edit',
            { filePath: 'cart.js', oldString: 'item.price', newString: 'item.price * item.quantity' },
            typed('`total` adds each price once, whatever the quantity.'),
          ),
    () => bash('node --test'),
    () =>
      /\bfail 0\b/.test(last)
        ? ending('Both tests pass. `total` now multiplies each price by its quantity.')
        : ending('I have not seen the tests pass. Send another message to try again.'),
  ];
  return story[results.length]?.() ?? ending('That is the end of the script.');
}

/** Writes the sample project and a user config into `folder`, and starts the model that the config names. */
export async function startDemo(folder: string) {
  const model = await startModel([], { otherwise: nextReply, aside: say('A scripted summary.') });
  const demo = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: model.baseURL },
    models: { 'scripted-demo': { limit: { context: 200_000, output: 8000 }, cost: { input: 0, output: 0 } } },
  };
  const config = { model: 'demo/scripted-demo', provider: { demo } };
  writeTree(`${folder}/cart`, sampleProject);
  writeTree(folder, { 'config/reins/reins.json': config });
  return {
    project: `${folder}/cart`,
    env: { XDG_CONFIG_HOME: `${folder}/config`, XDG_DATA_HOME: `${folder}/data`, REINS_MODELS_URL: 'off' },
    close: model.close,
  };
}
