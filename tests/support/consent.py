import re

import httpx2


def consent(person, url, answer="allow"):
    """Opens an editor's request in a person's browser, and returns where their answer leads."""
    path = httpx2.URL(person.http.get(url).headers["location"]).raw_path.decode()
    ticket = re.search('name="ticket" value="(.*?)"', person.http.get(path).text)[1]
    answered = person.http.post("/oauth/consent", data={"ticket": ticket, "answer": answer})
    return httpx2.URL(answered.headers["location"])
