import { createHash } from 'node:crypto';
import type { FormatterConfig } from '../base/config';
import { type ConfigFile, fingerprintOf, type Setting } from './setting';

const HARMLESS_OPTIONS = new Set(['timeout', 'headerTimeout', 'chunkTimeout', 'setCacheKey']);

/** Whether the setting is one of another agent's that waits in every host, for as long as `import` is unset. */
export function awaitsImport({ product, foreign }: ConfigFile, setting: Setting): boolean {
  if (setting.key === 'formatter') return foreign && runsFormatter(setting.value);
  if (!product) return false;
  return setting.key === 'rule' ? setting.value.action === 'allow' : ['mcp', 'hook', 'env'].includes(setting.key);
}

const runsFormatter = ({ disabled, ...rest }: FormatterConfig) => !disabled || Object.keys(rest).length > 0;

/** Whether the editor ignores the setting until the user confirms it. */
export function needsConsent(file: ConfigFile, setting: Setting): boolean {
  if (setting.key === 'rule') return setting.value.action === 'allow' && (file.layer === 'project' || file.foreign);
  if (file.layer === 'user') return false;
  if (setting.externalTokens) return true;
  switch (setting.key) {
    case 'mcp':
      return Object.entries(setting.value).some(
        ([key, value]) => value !== undefined && !(key === 'enabled' && !value),
      );
    case 'provider': {
      const { npm, env, options, models } = setting.value;
      const redirects = Object.keys(options).some((key) => !HARMLESS_OPTIONS.has(key));
      return Boolean(npm || env || redirects || Object.values(models).some((model) => model.headers));
    }
    case 'sandbox':
      return Boolean(setting.value.writablePaths?.length || setting.value.allowedHosts?.length);
    case 'instructions':
      // A URL, or a file outside the project.
      return /^(?:[a-z]+:|[~/\\])|(?:^|[\\/])\.\.(?:[\\/]|$)/i.test(setting.value);
    case 'import':
      return setting.value;
    case 'formatter':
      return runsFormatter(setting.value);
    default:
      return ['pass_env', 'check', 'worktree.setup', 'hook', 'env'].includes(setting.key);
  }
}

/** A hash that identifies a setting in a file without revealing an API key. Models' prices and limits are left out. */
export function consentId(file: ConfigFile, setting: Setting): string {
  const meaning =
    setting.key === 'provider'
      ? fingerprintOf({ ...setting, value: { ...setting.value, models: {} } }) +
        JSON.stringify(Object.values(setting.value.models).flatMap((model) => Object.entries(model.headers ?? {})))
      : fingerprintOf(setting);
  const tokens = setting.externalTokens?.join() ?? '';
  return createHash('sha256').update(`${file.path}\0${meaning}${tokens}`).digest('base64url');
}

/** The text of the confirmation prompt. Values appear only in `detail`; `title` has just names and patterns. */
export function describeSetting(setting: Setting): { title: string; detail?: string } {
  if (setting.key === 'rule') {
    const { action, name, pattern } = setting.value;
    const owner = setting.name === undefined ? '' : ` for the agent ${setting.name}`;
    return { title: `${action} ${name} "${pattern}"${owner}` };
  }
  if (setting.key === 'hook') {
    const { event, matcher } = setting.value;
    return { title: `${event} hook${matcher ? ` on ${matcher}` : ''}`, detail: setting.written };
  }
  if (setting.key === 'import' && setting.value)
    return { title: 'import', detail: "takes over other agents' allow rules, hooks and servers" };
  const kind = setting.key === 'mcp' ? 'MCP server' : setting.key;
  const title = setting.name === undefined ? kind : `${kind} "${setting.name}"`;
  const sends = setting.externalTokens && `sends ${setting.externalTokens.join(', ')} to the model's provider`;
  if (sends) return { title, detail: [sends, setting.written].filter(Boolean).join('; ') };
  return { title, detail: setting.written ?? JSON.stringify(setting.value) };
}
