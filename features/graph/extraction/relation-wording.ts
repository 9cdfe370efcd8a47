const MADE = `(?:creat|found|develop|design|invent|direct|produc|compos|publish|record|author|establish|propos|coin|\
introduc|releas|perform|paint|manufactur)ed|made|built|written|sung`;
const MADE_IN_CHINESE = '创[建立办作造]|发明|设计|开发|提出|编写|建立|制作';
/** A few words may part a verb or a noun from its preposition: "works as a nurse at", "a small flat in". */
const aside = (prepositions: string) =>
  `(?: (?!(?:and|but|who|that|which|when|while|because)\\b)[a-z-]+){0,5}? (?:${prepositions})`;
const WHEN = String.raw`(?: (?:in|on) [\w ,]{0,16}\d{4})?`;

export const PREFERS = `prefer(?:s|red)?(?: using| to use| (?:working|to work) (?:in|with))?|likes|loves|favou?rs|swears by|\
fan of|(?:favou?rite|preferred)(?: [a-z]+){1,2} is|preference (?:for|is)|would rather use`;
export const DECIDED = `(?:decided|agreed|decision(?: is| was|:)) (?:on|to (?:use|adopt|keep|(?:go|stay|stick) with|\
(?:switch|move|migrate) to))|chosen?|picked|settled on|opted (?:for|to use)|switched to|(?:went|going) with|decision:`;

export interface Wording {
  relation: string;
  /** How the words before a name end when they make it the object. */
  before: RegExp;
  /** What must follow that name. */
  after?: RegExp;
  /** The relation runs from the object to the subject. */
  backward?: boolean;
  /** It is no verb of its own, and describes what stands before it: "a village in". */
  describes?: boolean;
}

function wording(relation: string, english: string, chinese: string, rest: Partial<Wording> = {}): Wording {
  const ways = [
    english && String.raw`\b(?:${english})(?: the| an?)? `,
    chinese && `(?:${chinese})(?:了|一[个种款名位])? ?`,
  ];
  return { relation, before: new RegExp(`(?:${ways.filter(Boolean).join('|')})$`, 'i'), ...rest };
}

const [backward, describes] = [true, true];

/** The first that fits counts. */
export const WORDINGS: Wording[] = [
  // What once held is no longer where somebody works or lives.
  wording(
    'related_to',
    `(?<!(?:has|have) (?:[a-z]+ )?)(?:worked|lived|was based|was employed)${aside('at|for|by|in')}`,
    '(?:曾经?|以前|之前)(?:在|住在|就职于)',
  ),
  wording(
    'works_at',
    `(?:work(?:s|ed|ing)?|employed|interns?|interning|teaches)${aside('at|for')}|(?:started|job|role|position|internship)${aside('at')}|\
\
(?:hired|employed|recruited) by|join(?:s|ed|ing)|(?:employer|company|workplace)(?: is|:)|\
(?:is|was|became|as|now) (?:an?|the|our|my|head of)${aside('at')}|(?:is|has been) with|(?:leads|runs|heads|manages)${aside('at')}`,
    '就职于|任职于|供职于|入职|加入|跳槽[到去]|(?:公司|单位)[是：]',
  ),
  wording('works_at', '', '[在去到]了?', { after: /^ ?(?:工作|上班|任职|实习|担任|负责|[当做])/ }),
  wording('works_at', 'is an?', '', { after: /^ (?:employee|engineer|intern)\b/ }),
  { relation: 'works_at', before: new RegExp(`, (?:an?|our|my)${aside('at')} (?:the )?$`) },
  wording('works_at', '(?:is|now) at', '', { after: /^ (?:now|these days|as )/ }),
  wording(
    'lives_in',
    `(?:live[sd]?|living|resid(?:es?|ing|ent)|settled|based|home|house|flat|apartment)${aside('in|near|outside|out of')}|\
(?:mov|relocat)(?:ed|ing)${aside('to')}|commutes from|remotely from|resident of|(?:home|city|location)(?: is|:)`,
    '居?住在?|定居[在于]?|搬[到去]|家在|生活在',
  ),
  wording('lives_in', 'calls|made', '', { after: /^ (?:h(?:er|is) )?home\b/ }),
  wording('lives_in', '', '在', { after: /^ ?(?:居住|定居|生活)/ }),
  wording('born_in', `born(?: and raised)?${WHEN} in`, '出?生于|出生在'),
  wording(
    'knows',
    'knows?|knew|known|met(?: with)?|(?:friends|acquainted|school|college|university) with|friend of|married(?: to)?',
    '认识|结识',
  ),
  wording('knows', '', '[和与跟]', { after: /^ ?(?:是.{0,4}(?:朋友|同学|同事)|认识|很熟)/ }),
  wording('knows', 'and', '', {
    after: /^ (?:know each other|have known|go way back|met\b|(?:are|were) (?:\w+ )?friends)/,
  }),
  wording('works_with', 'work(?:s|ed|ing)?(?: closely)? with|colleague of', ''),
  wording('reports_to', 'reports? to|(?:manager|boss) is', '汇报给'),
  wording('prefers', PREFERS, '(?:喜欢|偏[好爱]|倾向于?)用?'),
  wording('decided', DECIDED, '决定(?:[使采改]?用|选择?)|选[择定用]了|改用'),
  wording('created_by', `(?:${MADE})(?: and [a-z]+)?${WHEN} by(?: [a-z-]+){0,2}`, '', { describes }),
  wording('created_by', '(?:album|song|single|book|novel|film|essay|paper|poem|play) by(?: [a-z-]+){0,2}', '', {
    describes,
  }),
  wording('created_by', '', '是?由', { after: new RegExp(`^ ?(?:${MADE_IN_CHINESE})`) }),
  wording(
    'created_by',
    '(?:creat|found|invent|coin|design|develop)ed|wrote|(?:author|creator|founder|inventor) of',
    `(?:${MADE_IN_CHINESE}|写)了`,
    { backward },
  ),
  wording('part_of', '(?:part|member|component|module|division|subset|subsidiary|branch|tributary) of', '', {
    describes,
  }),
  wording('part_of', 'belongs? to', '隶?属于'),
  wording('part_of', 'comprises|consists of', '', { backward }),
  wording('depends_on', '(?:depends?|rel(?:y|ies)|(?:is|are) based) (?:up)?on|needs|requires', '依赖于?|基于|取决于'),
  wording('uses', '(?:is|are) used (?:by|in)', '', { backward }),
  wording('uses', 'uses?|(?:is|are) (?:using|built (?:with|on)|written in|powered by)|runs on', '[使采]用'),
  wording('causes', '(?:is|are|was) caused by|results from', '源于', { backward }),
  wording('causes', 'cause[sd]?|(?:leads?|led) to|results in', '导致|引[起发]|造成'),
  wording('contradicts', 'contradicts|conflicts with|refutes', '反驳|违背'),
  wording(
    'located_in',
    `(?:(?:located|situated|headquartered|is|lies) (?:in|within)|\
(?:village|community|company|township|town|city|municipality|district|county|province|region|river|lake|mountain|island|park|station|school|university|\
museum|restaurant|café|office)(?: located| situated| based)? (?:in|of))\
(?: (?:the )?(?:(?:north|south|east|west|central)[a-z-]*|(?:[a-z]+ ){1,2}of))?`,
    '',
    { describes },
  ),
  wording('located_in', '', '位于|坐落[于在]'),
  wording('is_a', '(?:is|are) (?:(?:an?|one) (?:kind|type|form|example) of|an?(?= $))', '是一[种个款]', {
    after: /^(?:$|[.,;:。，；]| ?\(| (?:that|which|for|where|in|with)\b)/,
  }),
];

/** What a sentence says of its subject and another name, in words that state no relation of the list. */
export const RELATED: Wording = { relation: 'related_to', before: /$/ };

export const LOCATED: Wording = { relation: 'located_in', before: /, $/ };

export const RELATIONS = [...new Set([...WORDINGS, RELATED].map(({ relation }) => relation))];
