import { estimateTokens } from '../../../models/token-estimate.ts';
import { byteLength, clip } from '../../../platform/markdown/limits.ts';
import { type Message, type Outline, startsIn, tokensOf } from './conversation.ts';
import { type Point, summaryText, summaryTokens } from './running-summary.ts';

export interface ConversationContext {
  summary: string;
  messages: (Message & { partial?: true })[];
  /** What did not fit: live messages, and points of the summary. */
  left_out: { messages: number; points: number };
}

interface State {
  length: number;
  folded: number;
  summary: Point[];
}

const FRAME_TOKENS = estimateTokens(
  JSON.stringify({ summary: '', messages: [], left_out: { messages: 1e9, points: 1e9 } }),
);

const total = (messages: Message[]) => messages.reduce((sum, message) => sum + tokensOf(message), 0);

/** The first position to show. Up to a third of the budget is kept for the summary, unless the last turn needs it. */
export function contextStart(tail: Outline[], { length, folded, summary }: State, maxTokens: number): number {
  const room = maxTokens - FRAME_TOKENS;
  const share = room - Math.min(summaryTokens(summary), room / 3);
  const starts = startsIn(tail, folded);
  const turns = starts.filter(({ role, position }) => role === 'user' || position === folded + 1);
  const start =
    turns.find(({ rest }) => rest <= share) ??
    turns.slice(-1).find(({ rest }) => rest <= room) ??
    starts.find(({ rest }) => rest <= share) ??
    starts.at(-1);
  return start?.position ?? length + 1;
}

/** Cuts the longest contents until all fit. A call's arguments are never cut, since half of them is no JSON. */
function shortened(messages: Message[], room: number): ConversationContext['messages'] {
  if (total(messages) <= room) return messages;
  for (let bytes = 4 * room; bytes >= 1; bytes = Math.floor(bytes * 0.8)) {
    const cut = messages.map((message) =>
      byteLength(message.content) > bytes
        ? { ...message, content: clip(message.content, bytes), partial: true as const }
        : message,
    );
    if (total(cut) <= room) return cut;
  }
  return [];
}

/** `recent` begins at `contextStart`. The whole, as JSON, stays within `maxTokens`. */
export function packConversation(
  recent: { message: Message; answers: number | null }[],
  { length, folded, summary }: State,
  maxTokens: number,
): ConversationContext {
  const room = maxTokens - FRAME_TOKENS;
  // A model's API refuses a result without its call.
  const whole = recent.filter(({ answers }) => answers === null || answers > folded).map(({ message }) => message);
  const messages = shortened(whole, room);
  let left = room - total(messages);
  const lastLost = summary.findLastIndex((point) => {
    left -= summaryTokens([point]) + 1;
    return left < 0;
  });
  return {
    summary: summaryText(summary.slice(lastLost + 1)),
    messages,
    left_out: { messages: length - folded - messages.length, points: lastLost + 1 },
  };
}
