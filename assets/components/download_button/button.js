const MILLISECONDS_TO_SAVE = 60_000;

export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button");
  const problem = parentElement.querySelector("p");
  button.className = data.kind;
  button.querySelector("span").textContent = data.label;
  button.onclick = async () => {
    button.disabled = true;
    problem.textContent = "";
    try {
      const response = await fetch(data.url, { method: "POST" });
      if (response.ok) await save(response);
      else problem.textContent = await response.text();
    } catch {
      problem.textContent = data.lost;
    }
    button.disabled = false;
  };
  button.hidden = false;
}

async function save(response) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(response.headers.get("X-File-Name"));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), MILLISECONDS_TO_SAVE);
}
