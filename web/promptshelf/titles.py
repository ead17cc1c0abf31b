"""A title for every prompt, though most have only a name."""

import re

_WORD_BREAK = re.compile(r"[\s_\-./:]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACRONYMS = """
    adr ai api aws cd cdn ci cli cms cors cpu crm css csv cve db dba ddd dns docx dx e2e ec2
    eks erp etl faq gcp gdpr gif gpu gui hr html http https iam ide ip jpa js json jwt k8s kpi kql
    llm mcp ml mvp nft nlp npm okr orm owasp pci pdf php png pptx pr prd qa rag rbac rfc rls s3 sast
    sdk seo sla slo sop sql sre ssh ssl sso svg tdd tls tsv ui uml url ux vm wcag xlsx xml xss yaml
"""
_NAMES = """
    APIs DevOps FastAPI GitHub GitLab GitOps GraphQL gRPC iOS JavaScript JUnit macOS MLOps MongoDB
    MySQL OAuth OpenAI OpenAPI PostgreSQL PowerShell PRs SaaS SQLite TypeScript YouTube
    Android Azure Docker Java Kotlin Kubernetes Linux Python Terraform
"""
_SPELLINGS = {each.lower(): each for each in (*_ACRONYMS.upper().split(), *_NAMES.split())} | {
    "csharp": "C#",
    "dotnet": ".NET",
    "k8s": "K8s",
    "npm": "npm",
}


def title_from_name(name: str) -> str:
    words = [word for word in _WORD_BREAK.split(name) if word]
    if " " not in name:
        words = [word.lower() if word.istitle() else word for word in words]
    if words and words[0].lower() not in _SPELLINGS:
        words[0] = words[0][:1].upper() + words[0][1:]
    return " ".join(_SPELLINGS.get(word.lower(), word) for word in words) or name
