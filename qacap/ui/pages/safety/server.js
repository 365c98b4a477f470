// Requests to the server, whose failures come back as sentences.
const PATIENCE_MS = 5 * 60 * 1000;

/** A refusal of what was sent, which would be refused again. */
export class Refusal extends Error {}

export async function request(address, fields) {
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  if (fields) {
    Object.assign(options, { method: "POST", body: new FormData() });
    for (const [name, value] of Object.entries(fields)) options.body.append(name, value);
  }
  const silence = new Error("The server did not reply. Your review is safe in this tab.");
  const failed = () => Promise.reject(silence);
  const response = await fetch(address, options).catch(failed);
  const text = await response.text().catch(failed);
  if (response.ok) return text;
  const problem = new DOMParser().parseFromString(text, "text/html").getElementById("problem");
  if ([413, 422].includes(response.status)) throw new Refusal(problem?.textContent ?? text);
  throw problem || response.status === 429 ? new Error(problem?.textContent ?? text) : silence;
}

export const requestJson = async (address, fields) => JSON.parse(await request(address, fields));
