import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { ListedModel, ModelsApi, ProviderSummary } from '../../engine';
import { EDITOR_PROVIDER, messageOf } from '../../engine/light';
import type { Choices, Effort } from '../../protocol/entries';
import type { SessionState } from '../../protocol/events';
import { pickedItems, plainText } from '../ui';
import { listEditorModels } from './editor-models';
import { modelItem } from './picker';

const TITLE = 'Reins: Select Model';

const EFFORTS: Record<Effort, string> = {
  default: 'as the model or your config decides',
  none: 'no reasoning, where the model allows that',
  low: 'quickest and cheapest',
  medium: '',
  high: '',
  xhigh: 'the most, on models that have it',
};

interface Item extends vscode.QuickPickItem {
  model?: string;
  action?: 'effort' | 'set-up';
}

type Provider = Pick<ProviderSummary, 'id' | 'label' | 'configured' | 'keySource'>;
type Current = Pick<SessionState, 'model' | 'effort'>;

const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

export async function selectModel(current: Current, models: ModelsApi): Promise<Choices | 'set-up' | undefined> {
  const picked = await pickModel(current, models);
  if (picked?.action === 'effort') return pickEffort(current.effort);
  return picked?.action ?? (picked?.model ? { model: picked.model } : undefined);
}

async function pickModel(current: Current, models: ModelsApi): Promise<Item | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  const groups = new Map<string, Item[]>();
  const actions: Item[] = [
    { label: '$(lightbulb) Reasoning effort…', description: current.effort, action: 'effort' },
    { label: '$(add) Set up another model…', action: 'set-up' },
  ];
  let open = true;

  function show(): void {
    const listed = [...groups.values()].flat();
    const typed = picker.value.trim();
    const isNewName = /^[^/\s]+\/\S+$/.test(typed) && !listed.some(({ model }) => model?.includes(typed));
    const own: Item[] = isNewName ? [{ label: plainText(typed), description: 'use this name', model: typed }] : [];
    const items = [...actions, ...listed, ...own];
    // A click is lost if the rows are redrawn under it.
    if (isDeepStrictEqual(items, picker.items)) return;
    picker.items = items;
    const active = listed.find(({ model }) => model && model === current.model);
    if (active && !typed) picker.activeItems = [active];
  }

  function offer({ id, label }: Provider, offers: ListedModel[], ...more: Item[]): void {
    const items = offers.map((offered): Item => {
      const model = `${id}/${offered.id}`;
      return {
        ...modelItem(offered),
        label: `${plainText(model)}${model === current.model ? ' $(check)' : ''}`,
        model,
      };
    });
    groups.set(id, [separator(label), ...items, ...more]);
    if (open) show();
  }

  async function list(provider: Provider): Promise<void> {
    const { configured = [] } = provider;
    offer(provider, configured);
    try {
      const offers = await modelsOf(provider, models);
      offer(provider, [...configured.filter(({ id }) => !offers.some((other) => other.id === id)), ...offers]);
    } catch (error) {
      const label = `$(warning) ${plainText(provider.id)} gave no list`;
      offer(provider, configured, { label, detail: plainText(messageOf(error)), action: 'set-up' });
    }
  }

  Object.assign(picker, {
    title: TITLE,
    placeholder: 'The model of this session',
    matchOnDescription: true,
    busy: true,
  });
  const providers = (await models.providers()).sort((a, b) => Number(!a.configured) - Number(!b.configured));
  void Promise.all([...providers, { id: EDITOR_PROVIDER, label: 'VS Code' }].map(list)).then(() => {
    if (open) picker.busy = false;
  });
  picker.onDidChangeValue(show);
  const picked = await pickedItems(picker);
  open = false;
  return picked?.[0];
}

export async function modelsOf(
  { id: provider, configured, keySource }: Provider,
  models: ModelsApi,
): Promise<ListedModel[]> {
  if (provider === EDITOR_PROVIDER) return listEditorModels();
  if (!configured && !keySource) return [];
  await models.validate({ provider });
  return models.list({ provider });
}

async function pickEffort(current: Effort): Promise<Choices | undefined> {
  const items = (Object.keys(EFFORTS) as Effort[]).map((effort) => ({
    label: effort === current ? `${effort} $(check)` : effort,
    description: EFFORTS[effort],
    effort,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: 'How long should the model think?',
  });
  return picked && { effort: picked.effort };
}
