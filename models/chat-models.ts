export const DEFAULT_MODEL = { name: 'qwen3.5:0.8b', bytes: 1e9 };

/** A model that Ollama can import from the model hub. */
export interface HubModel {
  /** The same as in Ollama's registry. */
  name: string;
  repository: string;
  files: Record<string, [bytes: number, sha256: string]>;
  /** An import gets no chat template and no stop token unless it is given them. */
  recipe?: { quantize: string; template: string; parameters: { stop: string[] } };
}

/** Stands in for the default where Ollama's registry is out of reach. */
export const FALLBACK_MODEL: HubModel = {
  name: 'smollm2:1.7b',
  repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
  files: {
    'config.json': [908, '994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea'],
    'generation_config.json': [132, '87b916edaaab66b3899b9d0dd0752727dff6666686da0504d89ae0a6e055a013'],
    'special_tokens_map.json': [655, '2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52'],
    'tokenizer_config.json': [3764, '4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df'],
    'tokenizer.json': [2_104_556, '9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c'],
    'model.safetensors': [3_422_777_952, 'f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8'],
  },
  recipe: {
    // q4_K_M is smaller, but takes two cores over a minute more to make.
    quantize: 'q8_0',
    template: `{{ if .System }}<|im_start|>system
{{ .System }}<|im_end|>
{{ end }}<|im_start|>user
{{ .Prompt }}<|im_end|>
<|im_start|>assistant
`,
    parameters: { stop: ['<|im_end|>'] },
  },
};

export const bytesOf = ({ files }: HubModel) => Object.values(files).reduce((total, [bytes]) => total + bytes, 0);
