import type { TestProject } from 'vitest/node';
import { startRealOllama } from '../support/real-ollama.ts';

declare module 'vitest' {
  interface ProvidedContext {
    realOllama: { url: string; model: string; embedModel: string | null };
  }
}

export default async function setup(project: TestProject) {
  const real = await startRealOllama();
  if (!real) throw new Error('The model tests need a real model, and none can be had. The reason is above.');
  project.provide('realOllama', { url: real.url, model: real.model, embedModel: real.embedModel });
  console.error(`Testing against ${real.model} at ${real.url}.`);
  return real.stop;
}
