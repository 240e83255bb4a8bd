import { pathsOf } from '../base/paths';
import { FILE_NAMES, type StandingInstructions, standingInstructions } from './instructions';
import { describeWorkspace } from './system-prompt';

/** The parts of the system prompt that come from disk. */
export interface PromptContext {
  instructions: StandingInstructions;
  /** The workspace, then the instructions. The first line of each says what it is about. */
  sections: string[];
  /** Cheap enough for every step: it looks at the branch, the files that were read, and the root's own. */
  isStale(): boolean;
}

export async function readPromptContext(options: Parameters<typeof standingInstructions>[0]): Promise<PromptContext> {
  const { workspace, disk } = options;
  const described = describeWorkspace(workspace);
  const instructions = await standingInstructions(options);
  const { join, isAbsolute } = pathsOf(workspace.platform);
  const read = instructions.parts.map(({ file }) => file).filter((file) => isAbsolute(file));
  const files = [...new Set([...read, ...FILE_NAMES.map((name) => join(workspace.root, name))])];
  const versions = () => JSON.stringify(files.map((file) => disk.info(file)));
  const seen = versions();
  return {
    instructions,
    sections: [described, ...instructions.sections],
    isStale: () => describeWorkspace(workspace) !== described || versions() !== seen,
  };
}
