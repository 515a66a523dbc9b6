// The server closes the connection of a session that has ended or changed its role. Streamlit
// would leave the old page standing, so ask who is signed in now, and reload if that differs.
export default function ({ data: shown }) {
  const app = document.querySelector('[data-testid="stApp"]');
  const observer = new MutationObserver(async () => {
    if (app.dataset.testConnectionState === "CONNECTED") return;
    try {
      const now = await (await fetch("/session")).json();
      if (now.name !== shown.name || now.role !== shown.role) location.reload();
    } catch {
      // The server is down, which Streamlit reports by itself.
    }
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  return () => observer.disconnect();
}
