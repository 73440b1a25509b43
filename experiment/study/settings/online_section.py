"""The [online] section of a study file: the study's link, its exits, and what only a browser has to say."""

import re
from typing import Annotated

from pydantic import AfterValidator

from ...validation import Strict

_HTTPS_ADDRESS = re.compile(r"https://[\w.-]+(:\d+)?([/?#]\S*)?", re.IGNORECASE)


def _parameter(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError("give only the name that comes before = in the link, such as PROLIFIC_PID")
    return name


def _exit(url: str) -> str:
    if not url:
        return url
    if not _HTTPS_ADDRESS.fullmatch(url):
        raise ValueError("give a whole address with no spaces, which starts with https:// and the name of a site")
    if re.search(r"[{}]", url.replace("{id}", "")):
        raise ValueError("only {id} can be filled in")
    return url


def _language(tag: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*", tag):
        raise ValueError('give a language code, such as "en", "he" or "pt-BR"')
    return tag


Exit = Annotated[str, AfterValidator(_exit)]


class OnlineWording(Strict):
    """The [online.text] section. An empty line starts a paragraph, as on any page."""

    # These stand in for the keys of the same names under [text], whose defaults speak of an experimenter.
    declined: str = "Thank you. None of your responses have been stored. Please press the button to finish."
    closing: str = "That is the end. Thank you for taking part. Please press the button to finish."

    # Before the study begins.
    title: str = "Research study"
    loading: str = "Loading the study…"
    # This is added to a page that has waited long for the host.
    slow: str = (
        "This is taking longer than usual. Please check your connection. If this message stays, contact the researcher."
    )
    welcome: str = (
        "Welcome. This study runs in full screen, and needs a keyboard and a mouse or trackpad.\n\n"
        "Please find a quiet place, and keep this page open until you are told that your answers are saved."
    )
    welcome_back: str = "Welcome back. Your answers so far have been kept."
    full_screen: str = "Continue in full screen"

    # Matching a card, in studies with bars.
    card: str = (
        "The pictures in this study must be the same size for everyone. Hold a bank card, or any card of that size, "
        "against the screen. Change the blue card until it is exactly as wide. Your card is not seen or recorded."
    )
    card_again: str = "Thank you. To make sure of the size, please match your card once more."
    card_differed: str = "The two sizes were not the same. Please match your card again, as closely as you can."
    card_size: str = "Size of the blue card"
    card_smaller: str = "Smaller"
    card_larger: str = "Larger"
    card_matches: str = "It matches"
    no_card: str = "I have no card"

    # Why someone cannot take part.
    no_id: str = "This link is not complete. Please go back to the site where you found the study, and open it there."
    needs_computer: str = (
        "This study needs a laptop or desktop computer with a mouse or trackpad. It does not work on a phone or "
        "tablet.\n\nIf you have such a computer, please open the same link there."
    )
    needs_full_screen: str = (
        "This browser cannot show the study in full screen.\n\nPlease open the same link in another browser."
    )
    needs_storage: str = (
        "This browser does not let the study keep your answers safe while you work.\n\n"
        "Please allow this site to store data, or open the same link in another browser."
    )
    needs_card: str = (
        "This study cannot be done without a card to measure your screen with.\n\n"
        "Any card of the size of a bank card will do, such as a library card. If you can find one, please try again."
    )
    too_small: str = (
        "This screen is too small for the study.\n\n"
        "If you have a computer with a larger screen, please open the same link there."
    )
    other_tab: str = (
        "The study is already open in another tab or window. Please go on there.\n\n"
        "To go on here instead, close the other one and try again."
    )
    full: str = (
        "We are sorry, but this study cannot take any more people at the moment.\n\n"
        "Please try again later, or tell the researcher through the site where you found the study."
    )
    failed: str = (
        "The study could not go on. Any answers that you have given are kept.\n\n"
        "Please check your connection and try again. If that does not help, contact the researcher."
    )
    try_again: str = "Try again"

    # While it runs.
    paused: str = (
        "The study is paused, because it left full screen or another window came in front of it.\n\n"
        "Your answers so far have been kept."
    )
    offline: str = (
        "Your latest answers have not reached us yet. Please check your connection, and keep this page open.\n\n"
        "The study will go on once they have been saved. If you have to leave, download your answers and send the "
        "file to the researcher."
    )
    online_again: str = "Your answers have now been saved. Go on when you are ready."
    aim: str = "Move the pointer a little, and then click your answer."
    # What a screen reader says for a picture on a page.
    picture: str = "A picture from the task"

    # At the end.
    saving: str = "Saving your answers. Please keep this page open."
    not_saved: str = (
        "Your answers have not reached us yet. Please check your connection, and keep this page open.\n\n"
        "If this message stays, download your answers and send the file to the researcher."
    )
    download: str = "Download my answers"
    saved: str = "Your answers have been saved."
    not_taking_part: str = "You have chosen not to take part."
    leave: str = "Return to the recruitment site"
    may_close: str = "You may now close this page."


class OnlineSettings(Strict):
    """The [online] section.

    Attributes
    ----------
    id_parameter : the part of the study's link that holds the recruitment ID
    completed_url, declined_url, unsuitable_url : where people are sent who have finished, who do not consent, and
        whose device will not do. ``{id}`` becomes their recruitment ID. With "", they are told to close the page.
    language : the language of the study's text, which a screen reader needs to pronounce it
    """

    id_parameter: Annotated[str, AfterValidator(_parameter)] = "id"
    completed_url: Exit = ""
    declined_url: Exit = ""
    unsuitable_url: Exit = ""
    language: Annotated[str, AfterValidator(_language)] = "en"
    text: OnlineWording = OnlineWording()
