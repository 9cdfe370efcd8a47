import { CHOICE, SWITCH } from './phrases.ts';
import { overlapOf, type Rivalry, readWording, rivalryOf, type Wording } from './rivalry.ts';

/** The model is asked about no more than this many earlier statements for a new one. */
const MOST_NOMINEES = 3;
/** Of those that only their meaning can tell, this many are embedded. */
const MOST_UNSURE = 20;
/** Below this cosine two sentences share little but their subject. */
const LEAST_SIMILARITY = 0.45;
/** Sentences from two long texts must have this share of their terms in common, since such texts touch on everything. */
const LEAST_OVERLAP = 0.25;

export interface Candidate {
  quote: string;
  topic: string | null;
  saidAt: Date;
  isBrief: boolean;
}

/** The cosine of the later statement and each of these, or nothing while there is no embedder. */
export type Similarity<T> = (earlier: T[]) => Promise<number[] | undefined>;

/** "Moved to Boston in 2015" does not end what was said in 2026. */
function tellsOfEarlier({ text }: Wording, { saidAt }: Candidate): boolean {
  const year = /\bin ((?:19|20)\d\d)\b|((?:19|20)\d\d) ?年/.exec(text);
  return year !== null && Number(year[1] ?? year[2]) < saidAt.getUTCFullYear();
}

/** The few earlier statements that a later one may replace, the likeliest first. */
export async function nominate<T extends Candidate>(
  { wording: later, isBrief }: { wording: Wording; isBrief: boolean },
  candidates: T[],
  user: string,
  similarity: Similarity<T>,
) {
  const rivals = candidates
    .filter((earlier) => !tellsOfEarlier(later, earlier))
    .flatMap((candidate) => {
      const wording = readWording(candidate.quote, user, candidate.topic);
      if (!wording) return [];
      const overlap = overlapOf(wording, later);
      const areLong = !isBrief && !candidate.isBrief;
      const rivalry = areLong && overlap < LEAST_OVERLAP ? undefined : rivalryOf(wording, later);
      return areLong && rivalry !== 'markable' ? [] : { earlier: { ...candidate, wording }, rivalry, overlap };
    })
    .sort((a, b) => b.overlap - a.overlap || +b.earlier.saidAt - +a.earlier.saidAt);
  const ofKind = (kind: Rivalry) => rivals.filter(({ rivalry }) => rivalry === kind).map(({ earlier }) => earlier);
  const [markable, close] = [ofKind('markable'), ofKind('close')];

  // "Switched to Zed" names nothing of what it ends, which is some earlier choice.
  const isChoice = ({ wording: { text } }: { wording: Wording }) => CHOICE.test(text) || SWITCH.test(text);
  const choices = SWITCH.test(later.text) ? ofKind('unsure').filter(isChoice) : [];
  const states = ofKind('unsure').filter(({ wording }) => !wording.announces);
  const unsure = markable.length > 0 ? [] : (choices.length > 0 ? choices : states).slice(0, MOST_UNSURE);
  const cosines = (unsure.length > 0 && (await similarity(unsure))) || [];
  const nearest =
    unsure[cosines.indexOf(Math.max(LEAST_SIMILARITY, ...cosines))] ?? (choices.length === 1 ? unsure[0] : undefined);
  const guesses = [...(nearest ? [nearest] : []), ...close];
  return [
    ...markable.slice(0, MOST_NOMINEES).map((earlier) => ({ earlier, markable: true })),
    ...guesses.slice(0, MOST_NOMINEES).map((earlier) => ({ earlier, markable: false })),
  ];
}
