import type { Preview } from './display';
import type { Finding, Grant, GrantProposal, GrantScope } from './permissions';

export interface Question {
  question: string;
  header: string;
  options: { label: string; description: string }[];
  multiple?: boolean;
  /** It may stay unanswered. */
  optional?: boolean;
}

interface Asking {
  id: string;
  callId?: string;
  agent: string;
  task?: string;
}

export interface ApprovalRequest extends Asking {
  kind: 'approval';
  tool: string;
  title: string;
  preview?: Preview;
  findings: Finding[];
  /** Empty where "Always" is not on offer. */
  proposals: GrantProposal[];
}

export interface QuestionRequest extends Asking {
  kind: 'question';
  questions: Question[];
}

export type PersonRequest = ApprovalRequest | QuestionRequest;

export type ApprovalAnswer =
  { kind: 'once' } | { kind: 'always'; grants: Grant[]; scope: GrantScope } | { kind: 'reject'; note?: string };

/** One list of labels or free text for each question. */
export type QuestionAnswer = { kind: 'answers'; answers: string[][] } | { kind: 'dismiss' };

/** `no-person` rejects an approval for a host that has nobody to ask. */
export type Answer = ApprovalAnswer | QuestionAnswer | { kind: 'no-person' };
