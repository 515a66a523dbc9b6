// The server closes the connection of a session that has ended. Streamlit would only go on
// trying to reconnect, so ask why, and reload: the server then shows the sign-in page.
export default function () {
  const app = document.querySelector('[data-testid="stApp"]');
  const observer = new MutationObserver(async () => {
    if (app.dataset.testConnectionState === "CONNECTED") return;
    try {
      const session = await (await fetch("/session")).json();
      if (!session.signed_in) location.reload();
    } catch {
      // The server is down, which Streamlit reports by itself.
    }
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  return () => observer.disconnect();
}
