import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { links } from '../../../scripts/lib/paths.mjs';
import { quoted } from '../../../src/core/permissions/bash/options';
import { writeTree } from '../scratch';

/** Nothing that calls out, pops up or draws on a canvas, where a test could not read it. */
const QUIET_SETTINGS = {
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'chat.disableAIFeatures': true,
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.enableExperiments': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.colorTheme': 'Default Dark Modern',
  'editor.cursorBlinking': 'solid',
  'window.dialogStyle': 'custom',
  'files.autoSave': 'off',
  'git.openRepositoryInParentFolders': 'never',
  'remote.autoForwardPorts': false,
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.enablePersistentSessions': false,
};

/** Parts of the workbench that Reins has nothing to do with, and that are drawn or worked out again at each step. */
export const PLAIN_SETTINGS = {
  'breadcrumbs.enabled': false,
  'editor.colorDecorators': false,
  'editor.experimental.asyncTokenization': false,
  'editor.folding': false,
  'editor.links': false,
  'editor.minimap.enabled': false,
  'editor.occurrencesHighlight': 'off',
  'editor.stickyScroll.enabled': false,
  'terminal.integrated.stickyScroll.enabled': false,
  'terminal.integrated.tabs.enabled': false,
  'window.commandCenter': false,
  'workbench.editor.languageDetection': false,
  'workbench.layoutControl.enabled': false,
  'workbench.localHistory.enabled': false,
};

const INHERITED = ['PATH', 'TMPDIR', 'DISPLAY', 'XAUTHORITY', 'USER', 'LOGNAME', 'SystemRoot', 'REINS_RUNS'];

/** A throwaway home and editor profile. None of the developer's keys, settings or sessions reach it. */
export function createProfile(settings: Record<string, unknown> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'reins-editor-')));
  const home = join(folder, 'home');
  mkdirSync(home);
  writeTree(folder, { 'user-data/User/settings.json': { ...QUIET_SETTINGS, ...settings } });
  // The editor takes its PATH from a login shell, and Debian's /etc/profile drops the folder of the fetched programs.
  writeTree(home, { '.bash_profile': `PATH="$PATH":${quoted(links)}\n` });
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    REINS_TEST_API: '1',
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local', 'share'),
    XDG_CACHE_HOME: join(home, '.cache'),
    SHELL: '/bin/bash',
    REINS_MODELS_URL: 'off',
    REINS_CLAUDE_MANAGED_DIR: join(home, 'managed'),
    LANG: 'C.UTF-8',
  };
  return { folder, home, env, remove: () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }) };
}

export type Profile = ReturnType<typeof createProfile>;
