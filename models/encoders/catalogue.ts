export interface EncoderFile {
  /** Its path in the repository. */
  name: string;
  bytes: number;
  sha256: string;
}

export interface EncoderModel {
  /** Its vectors and absences are recorded under this. Other weights need another name. */
  name: string;
  /** As messages and downloads name it. */
  label: string;
  repository: string;
  files: Record<'weights' | 'tokenizer', EncoderFile>;
  /** The most tokens that it was trained to read at once. */
  contextTokens: number;
  /** What a person does without while it is away. */
  loss: string;
}

/** Apache-2.0, some 50 languages, 384 dimensions. */
export const EMBEDDER: EncoderModel = {
  name: 'built-in:multilingual-minilm-l12',
  label: 'The built-in embedder',
  repository: 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
  files: {
    weights: {
      name: 'onnx/model_quint8_avx2.onnx',
      bytes: 118_453_870,
      sha256: '98a01d88b7de996cdea58c32ca71208c09968d143798814b2ea09d3439dc334f',
    },
    tokenizer: {
      name: 'tokenizer.json',
      bytes: 9_081_518,
      sha256: '2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8',
    },
  },
  contextTokens: 128,
  loss: 'Search by meaning waits for it.',
};

/** Apache-2.0, English. */
export const RERANKER: EncoderModel = {
  name: 'built-in:ms-marco-minilm-l6',
  label: 'The built-in reranker',
  repository: 'cross-encoder/ms-marco-MiniLM-L6-v2',
  files: {
    weights: {
      name: 'onnx/model_quint8_avx2.onnx',
      bytes: 23_200_716,
      sha256: 'c80a8b34256ea453093d612e3ac48d3d965a0c0a48c7906709af8b8e28461bf9',
    },
    tokenizer: {
      name: 'tokenizer.json',
      bytes: 711_396,
      sha256: 'd241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66',
    },
  },
  contextTokens: 512,
  loss: 'Search works without it, in a rougher order.',
};

export const ENCODERS = { embedder: EMBEDDER, reranker: RERANKER };
export type Role = keyof typeof ENCODERS;
export const ROLES = Object.keys(ENCODERS) as Role[];

export const BUILT_IN_MODEL = EMBEDDER.name;
export const isBuiltIn = (model: string) => model.startsWith('built-in:');
