import { parseEnv } from 'node:util';
import * as z from 'zod';
import { absolutePath, comparablePath, pathsOf } from '../../base/paths';
import { type ConfigNode, type Field, fieldsNamed } from '../read/config-node';
import { shown } from '../read/entries';
import { parseJsonc } from '../read/jsonc';
import type { ConfigReader } from '../read/reader';
import { mcpSchema } from '../schema';
import type { McpEntry } from '../setting';
import { readDisabledServers } from './claude-settings';

const serverSchema = () =>
  z
    .object({
      type: z.enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse'], 'Reins speaks stdio, http and sse'),
      command: z.string().min(1),
      args: z.array(z.coerce.string()),
      env: mcpSchema.shape.environment,
      envFile: z.string(),
      cwd: z.string(),
      url: z.string(),
      headers: mcpSchema.shape.headers,
      timeout: mcpSchema.shape.timeout,
      oauth: mcpSchema.shape.oauth,
      disabled: z.boolean(),
      sandboxEnabled: z.boolean(),
      headersHelper: z.string(),
    })
    .partial();

/** Reads `.mcp.json`, `.vscode/mcp.json` or `.cursor/mcp.json`. */
export function readMcpFile(reader: ConfigReader): void {
  const whole = parseJsonc(reader.file.path, reader.text(), undefined);
  const fields = reader.fields(whole, 'The file');
  if (fields.length > 0 && fieldsNamed(whole, 'mcpServers', 'servers', 'inputs').length === 0)
    reader.warn(fields[0]?.line, 'No server is read, because there is no key "mcpServers" or "servers".');
  readServers(reader, whole);
}

/** `~/.claude.json` can be large, and is read for the user's layer and again for the project's. */
let lastState: { text: string; node: ConfigNode } | undefined;

/** Reads the servers in `~/.claude.json`: those for every project in the user's layer, else those for this one. */
export function readClaudeState(reader: ConfigReader): void {
  const { root, repository, platform } = reader.context.workspace;
  const text = reader.text();
  if (/"mcpServers"\s*:\s*\{\s*[^\s}]|"disabledMcpjsonServers"\s*:\s*\[\s*"/.test(text)) {
    if (lastState?.text !== text) lastState = { text, node: parseJsonc(reader.file.path, text, undefined) };
    const folders = [root, repository?.top ?? root].map((folder) => comparablePath(folder, platform));
    const projects = fieldsNamed(lastState.node, 'projects')
      .flatMap(({ value }) => reader.fields(value, '"projects"'))
      .filter(({ key }) => folders.includes(comparablePath(key, platform)));
    for (const holder of reader.file.layer === 'user' ? [lastState.node] : projects.map(({ value }) => value)) {
      readServers(reader, holder);
      for (const { value } of fieldsNamed(holder, 'disabledMcpjsonServers')) readDisabledServers(reader, value);
    }
  }
  reader.file.isSilent = reader.file.settings.length === 0;
}

function readServers(reader: ConfigReader, holder: ConfigNode): void {
  for (const { key, value } of fieldsNamed(holder, 'mcpServers', 'servers')) {
    for (const field of reader.fields(value, `"${key}"`))
      reader.leniently(() => readServer(reader, field), `The MCP server "${field.key}" is left out.`);
  }
}

function readServer(reader: ConfigReader, { key: name, line, value }: Field): void {
  const server = reader.value(value, serverSchema(), name);
  if (server.disabled) return;
  if (server.sandboxEnabled) reader.fail(line, 'Reins cannot confine a server, as "sandboxEnabled" asks.');
  if (server.headersHelper) reader.fail(line, 'Reins does not run a "headersHelper".');
  const fill = (text: string) => expanded(text, reader, line);
  const fillAll = (map: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(map).map(([key, text]) => [key, fill(text)]));
  const { command, args = [], cwd, url, timeout, oauth, envFile } = server;

  let entry: McpEntry;
  if (command && (server.type ?? 'stdio') === 'stdio') {
    const fromFile =
      envFile && parseEnv(reader.includedText(absolutePath(fill(envFile), reader.context.workspace), line));
    const environment = { ...(fromFile as Record<string, string> | undefined), ...fillAll(server.env) };
    entry = { type: 'local', command: [command, ...args].map(fill), cwd: cwd && fill(cwd), environment, timeout };
  } else if (url) entry = { type: 'remote', url: fill(url), headers: fillAll(server.headers), oauth, timeout };
  else reader.fail(line, 'A server needs a "command" or a "url".');
  reader.add({ key: 'mcp', name, line, value: entry, written: shown(reader.fields(value, name)) });
}

/** Fills in Claude Code's `${NAME:-default}`, and the `${env:NAME}` and folder variables of VS Code and Cursor. */
function expanded(text: string, reader: ConfigReader, line: number | undefined): string {
  const { root, home, env, platform } = reader.context.workspace;
  const { basename, sep } = pathsOf(platform);
  const isClaude = reader.file.product === 'Claude Code';
  const places = new Map(
    Object.entries(
      isClaude
        ? { CLAUDE_PROJECT_DIR: root }
        : {
            workspaceFolder: root,
            workspaceFolderBasename: basename(root),
            userHome: home,
            pathSeparator: sep,
            '/': sep,
          },
    ),
  );
  return text.replace(/\$\{([^}]+)\}?/g, (token, inner: string) => {
    if (!token.endsWith('}')) return token;
    if (inner.startsWith('input:'))
      reader.fail(line, `Reins cannot ask for ${token}. Use a variable of the environment in its place.`);
    const [, name = '', fallback] = (isClaude ? /^(\w+)(?::-(.*))?$/s : /^env:(\w+)$/).exec(inner) ?? [];
    const given = places.get(name || inner) ?? env[name];
    const value = fallback === undefined ? given : given || fallback;
    if (value === undefined) reader.warn(line, `${token} has no value.`);
    return value ?? (isClaude || !name ? token : '');
  });
}
