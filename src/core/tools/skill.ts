import * as z from 'zod';
import type { Skill } from '../base/config';
import type { Disk } from '../base/disk';
import { messageOf, ToolError } from '../base/errors';
import { pathsOf } from '../base/paths';
import { oneLine } from '../base/strings';
import { splitMarkdown } from '../config/read/front-matter';
import { plainText } from '../text/encoding';
import { defineTool, type Tool, type ToolContext } from '../tool-api/tool';

const LONGEST_DESCRIPTION = 1024;

const allowedSkills = ({ config, policy }: ToolContext) =>
  config.skills.filter(({ name }) => policy.verdictOn('skill', name) !== 'deny');

export function skillTool({ disk }: { disk: Disk }): Tool {
  return defineTool({
    name: 'skill',
    permission: 'skill',
    overlaps: 'reads',
    schema: z.object({ name: z.string() }),
    synonyms: { skill: 'name', skill_name: 'name', command: 'name' },
    describe(context) {
      const skills = allowedSkills(context);
      if (skills.length === 0) return undefined;
      const lines = skills.map(({ name, description }) => `- ${name}: ${oneLine(description, LONGEST_DESCRIPTION)}`);
      return `Load a skill's instructions before a task that it fits. Skills:\n${lines.join('\n')}`;
    },
    prepare({ name }, context) {
      const skill = context.config.skills.find((each) => each.name === name);
      if (!skill) {
        const names = allowedSkills(context).map((each) => each.name);
        throw new ToolError(
          `There is no skill "${name}". ${names.length ? `Use one of: ${names.join(', ')}.` : 'Go on without one.'}`,
        );
      }
      // The skill permission replaces the read permission for its file, unless a rule denies that read.
      const isDenied = context.policy.verdictOnPath('read', skill.file).verdict === 'deny';
      const isLinkToOtherFile = !/\.md$/i.test(disk.realPath(skill.file) ?? skill.file);
      return {
        title: name,
        needs: [
          { kind: 'subject', name: 'skill', subject: name },
          ...(isDenied || isLinkToOtherFile ? [{ kind: 'path', name: 'read', path: skill.file } as const] : []),
        ],
        async run() {
          const folder = pathsOf(context.workspace.platform).dirname(skill.file);
          return { output: `${bodyOf(skill, disk)}\n\nRelative paths in this skill start from ${folder}` };
        },
      };
    },
  });
}

function bodyOf({ file }: Skill, disk: Disk): string {
  try {
    return splitMarkdown(file, plainText(disk.read(file))).body;
  } catch (error) {
    throw new ToolError(`The skill could not be read (${messageOf(error)}). Go on without it.`);
  }
}
