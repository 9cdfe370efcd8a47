import { GENERIC_KIND } from '../extraction/extraction.ts';

const ORGANIZATION =
  /^(?:University|Institute|Ministry|Bank) of |.(?<! (?:in|at|to|for)) (?:University|College|Institute|Inc|Ltd|LLC|GmbH|Corporation|Company|Foundation|Association|Agency|Committee|Council|Labs|Records)$|..(?:大学|学院|中学|公司|集团|银行|医院|委员会|研究[所院])$/u;
const PLACE =
  /^(?:Lake|Mount|Gulf of) \p{Lu}\S+$|. (?:River|County|Province|District|Township|Islands?|Mountains|Valley|Street|Avenue|Airport|Ocean)$|..(?:[省县]|自治区|机场)$/u;

/** Only a name that says what it names has a kind. A small model's guess is wrong for one name in three. */
export function kindOf(label: string): string {
  return ORGANIZATION.test(label) ? 'organization' : PLACE.test(label) ? 'place' : GENERIC_KIND;
}
