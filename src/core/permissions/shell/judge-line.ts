import type { Judge } from '../judge';
import { judgeSubject } from '../judge-subject';
import type { CommandNeed } from '../need';

export function judgeLine(need: CommandNeed, judge: Judge) {
  return { judged: [judgeSubject('bash', need.line, judge)], onlyReads: false };
}
